"""Finding a user's images: in any tree, or in a folder for each class."""

import unicodedata
from collections import defaultdict
from pathlib import Path

from mldan.console import say
from mldan.data.intake import some
from mldan.errors import UserError
from mldan.store import folders

SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}
SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def is_image(name: str) -> bool:
    return folders.is_image(name) or name.lower().endswith((".heic", ".heif"))


def class_name(text: str) -> str:
    """macOS spells an accent as two characters, and other systems as one. Spaces vary too."""
    return unicodedata.normalize("NFC", " ".join(printable(text).split()))


def printable(name: object) -> str:
    """A file name need not be valid Unicode, but what is written about it must."""
    return str(name).encode(errors="backslashreplace").decode()


def images_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}.")
    files = [f for f in folders.visible_files(folder) if f.name.lower() not in SYSTEM_FILES]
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
        if entry.is_dir() and not folders.is_hidden(entry.name) and entry.name not in below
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
