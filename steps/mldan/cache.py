"""What was worked out from an image before, found by its content whatever its name."""

import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from mldan.console import say
from mldan.errors import UserError

SECONDS_TO_WAIT_FOR_A_WRITER = 120
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class ImageCache:
    """One SQLite file, which several processes may share. What is damaged counts as absent."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, digests: Iterable[str]) -> dict[str, bytes]:
        query, wanted = "SELECT value, crc FROM images WHERE digest = ?", list(digests)
        rows = self._use(lambda db: [db.execute(query, (d,)).fetchone() for d in wanted])
        return {
            digest: row[0]
            for digest, row in zip(wanted, rows, strict=True)
            if row and isinstance(row[0], bytes) and row[1] == _crc(digest, row[0])
        }

    def add(self, values: Iterable[tuple[str, bytes]]) -> None:
        rows = [(digest, value, _crc(digest, value)) for digest, value in values]
        self._use(lambda db: db.executemany("REPLACE INTO images VALUES (?, ?, ?)", rows))

    def _use(self, action: Callable[[sqlite3.Connection], Any], mended: bool = False) -> Any:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            connection = sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT_FOR_A_WRITER)
            with closing(connection) as db, db:
                db.execute(
                    "CREATE TABLE IF NOT EXISTS images (digest TEXT PRIMARY KEY, value, crc)"
                )
                return action(db)
        except sqlite3.Error as error:
            if mended or getattr(error, "sqlite_errorcode", 0) & 0xFF not in DAMAGE:
                raise UserError(f"The cache {self.path} cannot be used ({error}).") from None
        say(f"The cache {self.path} was damaged, and is made again.")
        self.path.unlink(missing_ok=True)
        return self._use(action, mended=True)


def _crc(digest: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(digest.encode()))
