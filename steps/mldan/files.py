"""Atomic writes, locks and checksums."""

import glob
import hashlib
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mldan.console import say
from mldan.errors import UserError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch(path)
    try:
        yield scratch
        _publish(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def _publish(scratch: Path, path: Path) -> None:
    try:
        with scratch.open("rb+") as written:  # Windows syncs only what is open for writing.
            os.fsync(written.fileno())
        scratch.replace(path)
    except FileNotFoundError:
        # A writer that finished first has cleared this one's file away. Its own stands.
        if not path.exists():
            raise
        return
    _clear_leftovers(path)


def _clear_leftovers(path: Path) -> None:
    """What killed writers of the same file left."""
    for leftover in path.parent.glob(f".partial-????????-{glob.escape(path.name)}"):
        leftover.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


@contextmanager
def locked(lock_path: Path) -> Iterator[None]:
    """Hold a lock, waiting for a live holder. The system releases a dead holder's."""
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_path)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        say(f"Waiting for another process, which holds {lock_path}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_held(lock_path: Path) -> bool:
    if not lock_path.exists():
        return False
    try:
        with FileLock(lock_path, timeout=0):
            return False
    except Timeout:
        return True


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def remembered(note: Path, files: Iterable[Path], compute: Callable[[], str]) -> str:
    """`compute()`, skipped while `files` are untouched. Timestamps never decide the answer.

    The change time counts too: unlike the modification time, no copying tool can set it back.
    """
    state = hashlib.sha256(b"version 1")
    for file in files:
        stat = file.stat()
        state.update(repr((str(file), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())

    def sealed(answer: bytes) -> bytes:
        return hashlib.sha256(state.digest() + answer).digest() + answer

    kept = note.read_bytes() if note.exists() else b""
    if kept != sealed(kept[state.digest_size :]):
        write_if_changed(note, kept := sealed(compute().encode()))
    return kept[state.digest_size :].decode()


def link(path: Path, to: Path) -> None:
    """A relative link, which outlives a move of the folder that holds both."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch(path)
    scratch.symlink_to(os.path.relpath(to.resolve(), path.parent.resolve()))
    scratch.replace(path)


def _scratch(path: Path) -> Path:
    return path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")


def write_if_changed(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        _clear_leftovers(path)
        return
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def is_leftover(path: Path) -> bool:
    return path.match(".partial-????????-*")


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} is not writable.")
