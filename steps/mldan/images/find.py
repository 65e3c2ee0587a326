"""Finding a user's images: in any tree, or in a folder for each class."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mldan.console import say, some
from mldan.errors import UserError

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".webp", ".avif"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".heic", ".heif"),
)
SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}
SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def visible_files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file below `folder`, in name order. Links are followed, but not in circles."""
    real = folder.resolve()
    if real in above:
        return
    with os.scandir(folder) as entries:
        found = sorted((entry.name, entry.is_dir()) for entry in entries)
    for name, is_folder in found:
        if is_hidden(name):
            continue
        if is_folder:
            yield from visible_files(folder / name, above | {real})
        else:
            yield folder / name


def class_name(text: str) -> str:
    """macOS spells an accent as two characters, and other systems as one. Spaces vary too."""
    return unicodedata.normalize("NFC", " ".join(printable(text).split()))


def printable(name: object) -> str:
    """A file name need not be valid Unicode, but what is written about it must."""
    return str(name).encode(errors="backslashreplace").decode()


def images_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}.")
    files = [f for f in visible_files(folder) if f.name.lower() not in SYSTEM_FILES]
    if others := [str(file) for file in files if not is_image(file.name)]:
        say(f"Left out {len(others)} file(s) without an image's suffix: {some(others)}")
    if len(others) == len(files):
        raise UserError(f"{folder} holds no images.")
    return [file for file in files if is_image(file.name)]


def labels_from_folders(folder: Path) -> dict[Path, str]:
    """The classes are the folders at the first level where the images part ways."""
    images = images_in(folder)
    while True:
        below: dict[str, list[Path]] = defaultdict(list)
        for image in images:
            first, *deeper = image.relative_to(folder).parts
            below[first if deeper else ""].append(image)
        if len(below) > 1 or "" in below:
            break
        folder /= next(iter(below))
    loose = below.pop("", [])
    if not below:
        raise UserError(
            f"All images lie in {folder}, so there are fewer than two classes. Give a folder that "
            "holds a folder for each class, or a file of labels."
        )
    if loose:
        raise UserError(
            f"{len(loose)} image(s) lie outside any class folder: {some(map(str, loose))}. "
            "Move each into its class."
        )
    _refuse_other_levels(folder, below)
    empty = [
        str(entry)
        for entry in folder.iterdir()
        if entry.is_dir() and not is_hidden(entry.name) and entry.name not in below
    ]
    if empty:
        say(f"Warning: these folders hold no images, so they are not classes: {some(empty, 50)}")
    return {image: class_name(name) for name, members in below.items() for image in members}


def _refuse_other_levels(folder: Path, below: dict[str, list[Path]]) -> None:
    """Splits or domains would read as classes, and score well."""
    inner = [{image.parent.name for image in images} - {name} for name, images in below.items()]
    hint = f"Did you mean {folder / max(below, key=lambda name: len(below[name]))}?"
    if {name.lower() for name in below} <= SPLIT_NAMES:
        raise UserError(f"{folder} holds splits ({some(below)}), not classes. {hint}")
    if len(set.intersection(*inner)) > 1:
        say(
            f"Warning: the classes are taken to be {some(below)}, "
            f"though each holds folders of the same names. {hint}"
        )


def images_by_class(folder: Path) -> dict[str, list[Path]]:
    """The images in each class folder. Refuses what would train on wrong labels in silence."""
    entries = sorted(entry for entry in folder.iterdir() if not is_hidden(entry.name))
    classes = {
        entry.name: [file for file in visible_files(entry) if is_image(file.name)]
        for entry in entries
        if entry.is_dir()
    }
    if len(classes) < 2:
        hint = "".join(f" Did you mean {folder / name}?" for name in classes)
        raise UserError(f"{folder} must hold a folder for each of at least two classes.{hint}")
    if empty := [str(folder / name) for name, files in classes.items() if not files]:
        raise UserError(f"These class folders hold no images: {', '.join(empty)}")
    if loose := [entry for entry in entries if is_image(entry.name) and not entry.is_dir()]:
        raise UserError(
            f"{len(loose)} image(s) lie outside any class folder, such as {loose[0]}. "
            "Move each into its class."
        )
    return classes
