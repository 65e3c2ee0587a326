"""Finding a user's images in any tree of folders."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from mldan.console import say, some
from mldan.errors import UserError

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".webp", ".avif", ".jp2"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".pbm", ".pnm", ".heic", ".heif"),
)
SYSTEM_FILES = {"thumbs.db", "desktop.ini"}
MOST_IMAGES = 2_000_000


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def visible_files(folder: Path, passed_over: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file below `folder`, in name order. Links are followed, but not in circles."""
    real = folder.resolve()
    if real in passed_over:
        return
    with os.scandir(folder) as entries:
        found = sorted((entry.name, entry.is_dir()) for entry in entries)
    for name, is_folder in found:
        if is_hidden(name):
            continue
        if is_folder:
            yield from visible_files(folder / name, passed_over | {real})
        else:
            yield folder / name


def class_name(text: str) -> str:
    """macOS spells an accent as two characters, and other systems as one. Spaces vary too."""
    return unicodedata.normalize("NFC", " ".join(printable(text).split()))


def printable(name: object) -> str:
    """A file name need not be valid Unicode, but what is written about it must."""
    return str(name).encode(errors="backslashreplace").decode()


def refuse_too_many(count: int, place: Path) -> None:
    if count > MOST_IMAGES:
        raise UserError(f"{place} has more than the limit of {MOST_IMAGES:,} images.")


def files_apart_from(folder: Path, others: Iterable[Path]) -> Iterator[Path]:
    """`others` are the folders of other sets, which may lie inside this one."""
    return visible_files(folder, frozenset(map(Path.resolve, others)) - {folder.resolve()})


def images_in(folder: Path, others: Iterable[Path] = ()) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}.")
    files = list(islice(files_apart_from(folder, others), MOST_IMAGES + 1))
    refuse_too_many(len(files), folder)
    files = [file for file in files if file.name.lower() not in SYSTEM_FILES]
    if left_out := [str(file) for file in files if not is_image(file.name)]:
        say(f"Left out {len(left_out)} file(s) without an image's suffix: {some(left_out)}")
    if len(left_out) == len(files):
        raise UserError(f"{folder} holds no images.")
    return [file for file in files if is_image(file.name)]
