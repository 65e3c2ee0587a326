"""Atomic writes and locks."""

import glob
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mldan.console import say


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield scratch
        _publish(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def _publish(scratch: Path, path: Path) -> None:
    """Also clears away what killed writers of the same file left."""
    try:
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except FileNotFoundError:
        # A writer that finished first has cleared this one's file away. Its own stands.
        if not path.exists():
            raise
        return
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
