"""Writing a report's files: whole or not at all, and only those that would change."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from mldan.store.files import atomic


def write_if_changed(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if not (path.is_file() and path.read_bytes() == data):
        with atomic(path) as scratch:
            scratch.write_bytes(data)


def _digest(parts: Sequence[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


class Folder:
    def __init__(self, root: Path, stamps: Path) -> None:
        self.root = root
        self.stamps = stamps

    def write(self, name: str, content: str | bytes) -> None:
        write_if_changed(self.root / name, content)

    def read(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.is_file() else None

    def make(
        self, names: Sequence[str], inputs: Sequence[bytes], make: Callable[[], Sequence[bytes]]
    ) -> None:
        """Write slow files, unless these inputs made them. Stale ones go even if `make` fails."""
        stamp = self.stamps / Path(names[0]).name

        def state() -> bytes:
            # The outputs count too: git may have replaced them since they were made.
            return _digest([*inputs, *(self.read(name) or b"" for name in names)]).encode()

        if stamp.is_file() and stamp.read_bytes() == state():
            return
        try:
            contents = make()
        except Exception:
            self.remove(names)
            raise
        for name, content in zip(names, contents, strict=True):
            self.write(name, content)
        write_if_changed(stamp, state())

    def remove(self, names: Sequence[str]) -> None:
        for name in names:
            (self.root / name).unlink(missing_ok=True)

    def remove_leftovers(self) -> None:
        """Of a build that was killed. Call it while holding the report's lock."""
        for path in self.root.rglob(".partial-*"):
            path.unlink()
