"""Which level of a tree of folders names the classes. What is ambiguous is refused."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from mldan.console import say, some
from mldan.errors import UserError
from mldan.images.find import class_name, is_hidden
from mldan.images.spelling import Advice, label_key

# A class may well be called `train` or `valid`, but not beside another of these.
SPLIT_WORDS = {"train", "training", "trainval", "valid", "validation", "eval", "source", "target"}
NEVER_CLASSES = {"val", "dev", "test", "testing", "holdout", "unlabelled", "unlabeled", "unsorted"}
NEVER_CLASSES |= {"labelled", "labeled"}
FILLER_WORDS = {"image", "images", "img", "imgs", "photos", "set", "data", "dataset", "split", "v"}
# Numbered folders that only store files, and those that may say where the images are from.
STORAGE_WORDS = {"batch", "part", "fold", "shard", "chunk", "upload", "export", "folder", "set"}
ORIGIN_WORDS = {
    *("site", "source", "domain", "dataset", "data", "hospital", "centre", "center", "lab"),
    *("camera", "cam", "scanner", "device", "session", "run", "day", "week", "month", "year"),
}
DATE = re.compile(r"(19|20)\d\d([-_.]?\d\d){2}")

# The folders between the given one and an image.
Route = tuple[str, ...]


def labels_from_folders(
    folder: Path, images: Sequence[Path], level: int | None, advice: Advice
) -> dict[Path, str]:
    routes = {image: image.relative_to(folder).parts[:-1] for image in images}
    depth = level - 1 if level else _class_depth(folder, set(routes.values()), advice)
    if loose := [str(image) for image, route in routes.items() if len(route) <= depth]:
        raise UserError(
            f"{len(loose)} image(s) lie outside any class folder: {some(loose)}. "
            "Move each into its class."
        )
    siblings: dict[Route, set[str]] = defaultdict(set)
    for route in set(routes.values()):
        siblings[route[:depth]].add(route[depth])
    for above, names in sorted(siblings.items()):
        _check_siblings(folder.joinpath(*above), names)
    return {image: class_name(route[depth]) for image, route in routes.items()}


def _check_siblings(parent: Path, names: set[str]) -> None:
    alike: dict[str, set[str]] = defaultdict(set)
    for name in map(class_name, names):
        alike[label_key(name)].add(name)
    for twins in (each for each in alike.values() if len(each) > 1):
        raise UserError(
            f"In {parent}, the folders {some(twins)} spell one name in several ways. "
            "Merge them or, if they are different classes, rename one."
        )
    folders = (entry for entry in parent.iterdir() if entry.is_dir() and not is_hidden(entry.name))
    if others := [str(entry) for entry in folders if entry.name not in names]:
        say(f"These folders hold no labelled images, so they are not classes: {some(others, 50)}")


def _class_depth(folder: Path, routes: set[Route], advice: Advice) -> int:
    if (first := _parting(routes, 0)) is None:
        raise UserError(
            f"All images lie in {folder.joinpath(*min(routes))}, so there are fewer than two "
            "classes. Give a folder that holds a folder for each class, or a file of labels."
        )
    depth = first
    if any(len(route) <= depth for route in routes):
        return depth
    while True:
        names, inner = {route[depth] for route in routes}, _parting(routes, depth + 1)
        these = f"If they are the classes, add {advice('class_level', depth + 1)}."
        if splits := _splits(names):
            fullest = max(sorted(routes), key=lambda r: (r[depth].lower().count("train"), len(r)))
            raise UserError(
                f"{folder} holds splits ({some(splits)}), not classes. Did you mean "
                f"{folder.joinpath(*fullest[: depth + 1])}? {these}"
            )
        if inner is None or any(len(route) <= inner for route in routes):
            if _are_numbered(names, STORAGE_WORDS):
                raise UserError(
                    f"The folders in {folder} ({some(names, 5)}) look like batches, not classes. "
                    f"Give a file of labels. {these}"
                )
            return depth
        below = {route[inner] for route in routes}
        if below <= set(_splits(below)) or _are_origins(below):
            if not _are_origins(names):
                return depth
        elif _are_origins(names):
            depth = inner
            continue
        if len({(route[depth], route[inner]) for route in routes}) == len(below):
            return depth  # No two share a name below: those are kinds within each class.
        raise UserError(
            f"In {folder}, either of two levels could be the classes. For {some(names, 5)}, add "
            f"{advice('class_level', depth + 1)}. For {some(below, 5)}, add "
            f"{advice('class_level', inner + 1)}."
        )


def _parting(routes: set[Route], start: int) -> int | None:
    """The first depth from `start` at which the images part ways."""
    for depth in range(start, max(map(len, routes))):
        if len({route[depth : depth + 1] for route in routes}) > 1:
            return depth
    return None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _splits(names: Collection[str]) -> list[str]:
    known = SPLIT_WORDS | NEVER_CLASSES
    words = {name: {w for w in _words(name) if not w.isdigit()} - FILLER_WORDS for name in names}
    # As in `seg_train` and `seg_test`, whatever else the names hold.
    marks = [frozenset(each & known) for each in words.values()]
    if all(marks) and len(set(marks)) > 1:
        return list(names)
    plain = [name for name, each in words.items() if each and each <= known]
    several = len({frozenset(words[name]) for name in plain}) > 1
    marked = (words[n] & NEVER_CLASSES or set(_words(n)) & FILLER_WORDS for n in plain)
    return plain if several or any(marked) else []


def _are_origins(names: Collection[str]) -> bool:
    return _are_numbered(names, STORAGE_WORDS | ORIGIN_WORDS | {"train"})


def _are_numbered(names: Collection[str], stems: set[str]) -> bool:
    """Such as `site1` and `site_b`, or dates."""

    def is_numbered(name: str) -> bool:
        stem, *rest = _words(name) or [""]
        return stem in stems and bool(rest) and all(w.isdigit() or len(w) == 1 for w in rest)

    return all(DATE.fullmatch(name) or is_numbered(name) for name in names)
