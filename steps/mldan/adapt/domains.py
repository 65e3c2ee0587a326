"""A user's two sets of images, found and checked. The target's labels are kept apart from them."""

from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.console import say, some
from mldan.errors import UserError
from mldan.images.check import Picture, check
from mldan.images.find import images_in
from mldan.images.label_files import read_labels


class Domains(NamedTuple):
    classes: list[str]
    source: list[Picture]
    source_labels: np.ndarray
    target: list[Picture]
    unreadable: dict[Path, str]


class Truth(NamedTuple):
    """The target images that have a label, and that label: -1 for a class the source lacks."""

    images: np.ndarray
    labels: np.ndarray
    notes: list[str]


def read_domains(
    source: Path, target: Path, skip_unreadable: bool, sound: Container[str]
) -> Domains:
    names, unlabelled = read_labels(source), images_in(target)
    checked = check(list(dict.fromkeys([*names, *unlabelled])), skip_unreadable, sound)
    labelled, pictures = checked.pictures(list(names)), checked.pictures(unlabelled)
    classes = sorted({names[picture.path] for picture in labelled})
    if len(classes) < 2:
        raise UserError(f"{source} needs readable images of two classes or more, not {classes}.")
    if not pictures:
        raise UserError(f"{target} holds no readable images.")
    if lost := set(names.values()) - set(classes):
        say(f"Warning: these classes have no readable image, and are left out: {some(lost)}")
    spellings = Counter(map(str.casefold, classes))
    if twins := [name for name in classes if spellings[name.casefold()] > 1]:
        say(f"Warning: these are separate classes, but differ only in case: {some(twins)}")
    numbers = {name: number for number, name in enumerate(classes)}
    labels = np.array([numbers[names[picture.path]] for picture in labelled])
    return Domains(classes, labelled, labels, pictures, checked.faults)


def read_truth(
    given: Path, target: Path, pictures: Sequence[Picture], classes: Sequence[str]
) -> Truth:
    """Classes are matched by name, and in another letter case only if none matches exactly."""
    names = {_place(path): name for path, name in read_labels(given, target).items()}
    found = {
        index: name
        for index, picture in enumerate(pictures)
        if (name := names.get(_place(picture.path)) or names.get(picture.path.resolve()))
    }
    if not found:
        raise UserError(f"None of the images that {given} labels lies in {target}.")
    numbers = {name.casefold(): number for number, name in enumerate(classes)}
    numbers |= {name: number for number, name in enumerate(classes)}
    labels = {name: numbers.get(name, numbers.get(name.casefold(), -1)) for name in found.values()}
    extra = [name for name, number in labels.items() if number < 0]
    if len(extra) == len(labels):
        raise UserError(
            f"No label in {given} ({some(extra, 5)}) is a class of the source ({some(classes, 5)})."
        )
    absent = {name for number, name in enumerate(classes) if number not in labels.values()}
    notes = {
        f"Labels that are not classes of the source count as mistakes: {some(extra)}.": extra,
        f"No target image is labelled as: {some(absent)}.": absent,
        f"{len(pictures) - len(found)} target image(s) have no label and are not scored.": (
            len(pictures) - len(found)
        ),
        f"{len(names) - len(found)} label(s) belong to no target image.": len(names) > len(found),
    }
    return Truth(
        np.array(list(found)),
        np.array([labels[name] for name in found.values()]),
        [note for note, applies in notes.items() if applies],
    )


def _place(path: Path) -> Path:
    """One name for a file, which keeps two links to the same image apart."""
    return path.parent.resolve() / path.name
