"""Finding images in a user's folders, and noticing cheaply when files have changed."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mldan.errors import UserError
from mldan.store.files import write_text

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".webp", ".avif"),
    *(".tif", ".tiff", ".ppm", ".pgm"),
)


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


def remembered(note: Path, files: Iterable[Path], compute: Callable[[], str]) -> str:
    """`compute()`, skipped while `files` are untouched. Timestamps never decide the answer.

    The change time counts too: unlike the modification time, no copying tool can set it back.
    """
    state = hashlib.sha256(b"version 1")
    for file in files:
        stat = file.stat()
        state.update(repr((str(file), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())
    prefix = f"{state.hexdigest()} "
    if note.exists() and (text := note.read_text(encoding="utf-8")).startswith(prefix):
        return text.removeprefix(prefix)
    answer = compute()
    write_text(note, prefix + answer)
    return answer
