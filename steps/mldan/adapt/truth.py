"""The target's labels, which only score. They are kept apart from what training is given."""

import shlex
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.adapt.domains import Domains
from mldan.console import some
from mldan.errors import UserError
from mldan.images.check import check
from mldan.images.copies import originals
from mldan.images.labels import read_labels
from mldan.images.spelling import label_key
from mldan.plan.layout import Layout


class Truth(NamedTuple):
    """The target images that have a label, and that label: -1 for a class the source lacks."""

    images: np.ndarray
    labels: np.ndarray
    notes: list[str]


def _as_option(field: str, value: object) -> str:
    return "--labels-as " + shlex.quote(f"{field.replace('_', '-')}={value}")


def read_truth(given: Path, layout: Layout, target: Path, domains: Domains, cache: Path) -> Truth:
    layout = layout.model_copy(update={"images": layout.images or target})
    names, classes = read_labels(given, layout, _as_option), domains.classes
    images = _images_named(list(names), domains, cache)
    if not images:
        raise UserError(f"None of the images that {given} labels lies in {target}.")
    numbers = {name.casefold(): number for number, name in enumerate(classes)}
    numbers |= {key: n for n, name in enumerate(classes) for key in (label_key(name), name)}
    labels = {
        name: next(
            (numbers[k] for k in (name, label_key(name), name.casefold()) if k in numbers), -1
        )
        for name in {names[path] for path in images}
    }
    extra = [name for name, number in labels.items() if number < 0]
    if len(extra) == len(labels):
        raise UserError(
            f"No label in {given} ({some(extra, 5)}) is a class of the source ({some(classes, 5)})."
        )
    given_to: dict[str, dict[int, Path]] = defaultdict(dict)
    for path, image in images.items():
        given_to[image][labels[names[path]]] = path
    trained_on = {domains.original[picture.digest] for picture in domains.source}
    found = {
        index: next(iter(given_to[image]))
        for index, picture in enumerate(domains.target)
        if len(given_to[image := domains.original[picture.digest]]) == 1 and image not in trained_on
    }
    if not found:
        raise UserError(
            f"Every image that {given} labels is also in the source, or has several labels, so "
            "none can be scored. Label other images of the target, or leave out --labels."
        )
    disputed = [str(path) for each in given_to.values() if len(each) > 1 for path in each.values()]
    absent = {name for number, name in enumerate(classes) if number not in labels.values()}
    unscored, unplaced = len(domains.target) - len(found), len(names) - len(images)
    notes = {
        f"Labels that are not classes of the source count as mistakes: {some(extra)}.": extra,
        f"No target image is labelled as: {some(absent)}.": absent,
        f"Copies with different labels are not scored: {some(disputed)}.": disputed,
        f"{unscored} target image(s) have no label and are not scored.": unscored,
        f"{unplaced} label(s) belong to no target image.": unplaced,
    }
    applying = [note for note, applies in notes.items() if applies]
    return Truth(np.array(list(found)), np.array(list(found.values())), applying)


def _images_named(paths: list[Path], domains: Domains, cache: Path) -> dict[Path, str]:
    """The target image that each path is, or is a copy of, as when some were sorted by hand."""
    files = domains.target_files
    at = {picture.path.resolve(): domains.original[picture.digest] for picture in files}
    found = {path: image for path in paths if (image := at.get(path.resolve()))}
    if elsewhere := [path for path in paths if path not in found and path.is_file()]:
        pictures = check(elsewhere, skip_unreadable=True, cache=cache).pictures(elsewhere)
        original = originals([*files, *pictures])
        of_target = {original[p.digest]: domains.original[p.digest] for p in files}
        found |= {p.path: of_target[o] for p in pictures if (o := original[p.digest]) in of_target}
    return found
