"""Labels of target images: those that only score, and those that a user hands over to train on."""

import shlex
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.adapt.options import UNKNOWN
from mldan.console import some
from mldan.errors import UserError
from mldan.images.check import Picture, check
from mldan.images.copies import originals
from mldan.images.labels import NO_CHOICES, read_labels
from mldan.images.spelling import label_key
from mldan.plan.layout import Layout


class Truth(NamedTuple):
    """The images that have a label, and that label: -1 for a class that the model lacks."""

    images: np.ndarray
    labels: np.ndarray
    notes: list[str]

    def right(self, predicted: np.ndarray, classes: int) -> np.ndarray:
        """The label after the last class is `unknown`."""
        return predicted[self.images] == np.where(self.labels < 0, classes, self.labels)


class Target(NamedTuple):
    """What labels may be given for."""

    folder: Path
    files: Sequence[Picture]
    # Each image once, and for each digest that of the image which it is a copy of.
    pictures: Sequence[Picture]
    original: Mapping[str, str]
    classes: Sequence[str]


def read_truth(
    given: Path, layout: Layout, target: Target, trained_on: Container[str], unknown: bool
) -> Truth:
    """`trained_on` are originals' digests. With `unknown`, that label is right for new classes."""
    layout = layout.model_copy(update={"images": layout.images or target.folder})
    names = read_labels(given, layout, _as_option)
    by_image, labels, unplaced = _matched(given, names, target)
    extra = [name for name, number in labels.items() if number < 0]
    if len(extra) == len(labels):
        raise UserError(
            f"No label in {given} ({some(extra, 5)}) is a class of the source "
            f"({some(target.classes, 5)})."
        )
    found = {
        index: next(iter(each))
        for index, each in by_image.items()
        if len(each) == 1 and target.original[target.pictures[index].digest] not in trained_on
    }
    if not found:
        raise UserError(
            f"Every image that {given} labels is also in the source or trained on, or has several "
            "labels, so none can be scored. Label other images, or leave out --labels."
        )
    disputed = [str(path) for each in by_image.values() if len(each) > 1 for path in each.values()]
    absent = {name for number, name in enumerate(target.classes) if number not in labels.values()}
    unlabelled, fate = len(target.pictures) - len(by_image), "unknown" if unknown else "mistakes"
    notes = {
        f"Labels that are not classes of the source count as {fate}: {some(extra)}.": extra,
        f"No target image is labelled as: {some(absent)}.": absent,
        f"Copies with different labels are not scored: {some(disputed)}.": disputed,
        f"{unlabelled} target image(s) have no label and are not scored.": unlabelled,
        f"{unplaced} label(s) belong to no target image.": unplaced,
    }
    applying = [note for note, applies in notes.items() if applies]
    return Truth(np.array(list(found)), np.array(list(found.values())), applying)


def read_given(files: Sequence[Path], target: Target) -> dict[int, int]:
    """The labels to train on, by image. Rows that are empty, or say `unknown`, teach nothing."""
    found: dict[int, int] = {}
    for file in files:
        layout = NO_CHOICES.model_copy(update={"images": target.folder})
        names = read_labels(file, layout, _as_heading, partial=True)
        by_image, labels, unplaced = _matched(file, names, target)
        if extra := [name for name, n in labels.items() if n < 0 and name.casefold() != UNKNOWN]:
            raise UserError(
                f"{file} has labels that are not source classes: {some(extra)}. Correct them, "
                f"or write {UNKNOWN}. The classes: {some(target.classes, 50)}."
            )
        if unplaced:
            raise UserError(
                f"{unplaced} of the images that {file} labels are not in {target.folder}."
            )
        for index, each in by_image.items():
            if {found.setdefault(index, next(iter(each)))} != each.keys():
                raise UserError(f"{file} gives a second label to {target.pictures[index].path}.")
    return {index: label for index, label in found.items() if label >= 0}


def _as_option(field: str, value: object) -> str:
    return "--labels-as " + shlex.quote(f"{field.replace('_', '-')}={value}")


def _as_heading(field: str, value: object) -> str:
    return "a file with only the columns `path` and `label`, whose paths start at TARGET"


def _matched(
    file: Path, names: Mapping[Path, str], target: Target
) -> tuple[dict[int, dict[int, Path]], dict[str, int], int]:
    """Each image's labels with a file for each, each name's class, and how many fit no image."""
    images = _images_named(list(names), target)
    if not images:
        raise UserError(f"None of the images that {file} labels lies in {target.folder}.")
    numbers = {name.casefold(): number for number, name in enumerate(target.classes)}
    numbers |= {key: n for n, name in enumerate(target.classes) for key in (label_key(name), name)}
    labels = {
        name: next(
            (numbers[k] for k in (name, label_key(name), name.casefold()) if k in numbers), -1
        )
        for name in {names[path] for path in images}
    }
    place = {target.original[picture.digest]: n for n, picture in enumerate(target.pictures)}
    by_image: dict[int, dict[int, Path]] = defaultdict(dict)
    for path, image in images.items():
        if image in place:
            by_image[place[image]][labels[names[path]]] = path
    return dict(sorted(by_image.items())), labels, len(names) - len(images)


def _images_named(paths: list[Path], target: Target) -> dict[Path, str]:
    """The image that each path is, or is a copy of, as when some were sorted by hand."""
    at = {picture.path.resolve(): target.original[picture.digest] for picture in target.files}
    found = {path: image for path in paths if (image := at.get(path.resolve()))}
    if elsewhere := [path for path in paths if path not in found and path.is_file()]:
        pictures = check(elsewhere, skip_unreadable=True).pictures(elsewhere)
        original = originals([*target.files, *pictures])
        ours = {
            original[picture.digest]: target.original[picture.digest] for picture in target.files
        }
        found |= {p.path: ours[o] for p in pictures if (o := original[p.digest]) in ours}
    return found
