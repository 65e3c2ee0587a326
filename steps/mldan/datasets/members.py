"""The files in a folder or an archive, as one stream. Nothing is ever unpacked by its name."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from mldan.console import progress
from mldan.errors import UserError
from mldan.images.find import is_hidden, visible_files

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
# Decompressors report bad bytes as OSError, and zipfile a password as RuntimeError.
DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError),
)


class Member(NamedTuple):
    """`parts` starts above the path supplied, whose own name may be the domain's."""

    parts: tuple[str, ...]
    shown: str
    read: Callable[[], bytes]  # In an archive, valid only until the next member is drawn.


def is_web_page(content: bytes) -> bool:
    start = content[:512].lower()
    return b"\0" not in start and (b"<!doctype html" in start or b"<html" in start)


def members(path: Path) -> Iterator[Member]:
    if path.is_dir():
        for file in visible_files(path):
            yield _plain(file)
        return
    with path.open("rb") as opened:
        if is_web_page(opened.read(512)):
            raise UserError(f"{path} is a web page (a quota or sign-in notice?), not the data")
    try:
        yield from _file_members(path)
    except DAMAGE as error:
        raise _damaged(path, error) from None


def _plain(file: Path) -> Member:
    return Member(Path(os.path.normpath(file.absolute())).parts, str(file), file.read_bytes)


def _damaged(path: Path, error: object) -> UserError:
    return UserError(f"{path} is cut off or unreadable ({error}). Fetch it again.")


def _escapes(path: Path, name: str) -> UserError:
    return UserError(f"{path} is refused: its entry '{name}' points outside the archive")


def _file_members(path: Path) -> Iterator[Member]:
    # Mirrors misname their archives, so the content decides. A tar may end with a zip inside it.
    if tarfile.is_tarfile(path):
        entries = _tar_entries(path)
    elif zipfile.is_zipfile(path):
        entries = _zip_entries(path)
    elif path.name.lower().endswith(ARCHIVE_SUFFIXES):
        raise _damaged(path, "neither a whole zip nor a tar archive")
    else:
        yield _plain(path)
        return
    stem = path.name.partition(".")[0]
    for name, read in entries:
        inner = PureWindowsPath(name)  # It splits on either slash, and knows drives.
        if inner.anchor or ".." in inner.parts:
            raise _escapes(path, name)
        if not any(map(is_hidden, inner.parts)):
            yield Member((stem, *inner.parts), f"{path}: {name}", partial(_read, path, read))


def _read(path: Path, read: Callable[[], bytes]) -> bytes:
    try:
        return read()
    except DAMAGE as error:
        raise _damaged(path, error) from None


def _zip_entries(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if not entry.is_dir():
                yield entry.filename, partial(archive.read, entry)


def _tar_entries(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    with (
        path.open("rb") as file,
        tarfile.open(fileobj=file) as archive,
        progress(f"Reading {path.name}", path.stat().st_size, "B") as bar,
    ):
        for entry in archive:
            bar.update(file.tell() - bar.n)
            if entry.isfile() or entry.islnk():
                yield entry.name, partial(_tar_bytes, archive, entry)
            elif entry.issym() and not is_hidden(Path(entry.name).name):
                target = PureWindowsPath(entry.linkname)
                if target.anchor or target.parts.count("..") > entry.name.count("/"):
                    raise _escapes(path, entry.name)
        # A compressed stream's checksum comes after the last entry.
        while archive.fileobj and archive.fileobj.read(1 << 20):
            pass


def _tar_bytes(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    try:
        file = archive.extractfile(entry)
    except KeyError:
        file = None
    if file is None:
        raise tarfile.ReadError(f"'{entry.name}' links to no file")
    return file.read()
