"""A user's two sets of images, found and checked, with each image in one of them once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.adapt.options import UNKNOWN, Options
from mldan.console import say, some
from mldan.errors import UserError
from mldan.images.check import Picture, blanks, check, deep_values, scaled
from mldan.images.copies import Copies, copies_within, once_each, originals
from mldan.images.decode import Span
from mldan.images.find import images_in
from mldan.images.labels import read_labels
from mldan.images.spans import described, shared_spans
from mldan.images.spelling import one_spelling

# If more of the source than this is also in the target, the target's folder just holds it too.
MOST_GIVEN_UP = 2 / 3


class Domains(NamedTuple):
    classes: list[str]
    source: list[Picture]
    source_labels: np.ndarray
    # What is adapted to. Each of `target_files` is predicted, copies and all.
    target: list[Picture]
    target_files: list[Picture]
    # For each digest, that of the image which it is a copy of.
    original: Mapping[str, str]
    spans: dict[str, Span]
    unreadable: dict[Path, str]
    blank: list[str]
    copies: list[Copies]


def read_domains(sources: Sequence[Path], target: Path, options: Options, cache: Path) -> Domains:
    each = (read_labels(one, options.layout, others=[target, *sources]) for one in sources)
    names = one_spelling({path: label for labels in each for path, label in labels.items()})
    unlabelled, source = images_in(target, others=sources), " with ".join(map(str, sources))
    checked = check(list(dict.fromkeys([*names, *unlabelled])), options.skip_unreadable, cache)
    labelled, files = checked.pictures(list(names)), checked.pictures(unlabelled)
    if not files:
        raise UserError(f"{target} holds no readable images.")
    blank = blanks(labelled, source) + blanks(files, target)
    original = originals([*labelled, *files])
    of_source, of_target = once_each(labelled, original, names), once_each(files, original)
    copies = copies_within("the source", of_source) + copies_within("the target", of_target)
    labelled, pictures, shared = _apart(of_source.pictures, of_target.pictures, original, names)

    classes = sorted({names[picture.path] for picture in labelled})
    if len(classes) < 2:
        raise UserError(f"{source} needs readable images of two classes or more, not {classes}.")
    if options.unknown and UNKNOWN in map(str.casefold, classes):
        raise UserError(
            f"{source} has a class called {UNKNOWN}. Rename it, or leave out --unknown."
        )
    if lost := set(names.values()) - set(classes):
        say(f"Warning: these classes have no usable image, and are left out: {some(lost)}")
    spans = shared_spans(map(deep_values, (labelled, of_target.pictures)))
    for place, own in zip((source, target), spans, strict=True):
        if own:
            say(f"{place}: {described(own)}")
    numbers = {name: number for number, name in enumerate(classes)}
    of_files = shared_spans([deep_values(files)])[0] | spans[1]
    return Domains(
        classes,
        scaled(labelled, spans[0]),
        np.array([numbers[names[picture.path]] for picture in labelled]),
        scaled(pictures, of_files),
        scaled(files, of_files),
        original,
        spans[0] | of_files,
        checked.faults,
        blank,
        copies + shared,
    )


def _apart(
    source: list[Picture],
    target: list[Picture],
    original: Mapping[str, str],
    names: Mapping[Path, str],
) -> tuple[list[Picture], list[Picture], list[Copies]]:
    """An image that both have is the target's, unless the source cannot spare it."""
    in_target = {original[picture.digest]: picture for picture in target}
    shared = [picture for picture in source if original[picture.digest] in in_target]
    with_others = {names[p.path] for p in source if original[p.digest] not in in_target}
    if len(shared) > MOST_GIVEN_UP * len(source):
        with_others = set()
    pairs: dict[bool, list[list[Path]]] = defaultdict(list)
    for picture in shared:
        twin = in_target[original[picture.digest]]
        pairs[names[picture.path] in with_others].append([picture.path, twin.path])
    given_up = {path for path, _ in pairs[True]}
    trained_on = {path for _, path in pairs[False]}
    findings = {
        True: "image(s) are in both sets, and are left out of the source",
        False: "image(s) of the target are trained on in the source, and are not scored",
    }
    return (
        [picture for picture in source if picture.path not in given_up],
        [picture for picture in target if picture.path not in trained_on] or target,
        [Copies(findings[kind], groups) for kind, groups in pairs.items() if groups],
    )
