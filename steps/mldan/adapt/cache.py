"""Features that were computed before, found by the image's content whatever its name."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from mldan.adapt.backbone import Recipe
from mldan.errors import UserError
from mldan.plan import code

VERSION = 1
SECONDS_TO_WAIT_FOR_A_WRITER = 120


def cache_folder(given: Path | None) -> Path:
    return given or user_cache_path("mldan")


class FeatureCache:
    """One SQLite file for each way of making features. Several processes may share it."""

    def __init__(self, folder: Path, recipe: Recipe, precision: str) -> None:
        made_by = [VERSION, recipe.model_dump(), precision, code.digest("mldan.data.pixels")]
        self.path = folder / f"{recipe.name}-{code.short_hash(made_by, 16)}.sqlite"

    def known(self) -> set[str]:
        with self._open() as database:
            return {digest for (digest,) in database.execute("SELECT digest FROM features")}

    def add(self, digests: Iterable[str], features: np.ndarray) -> None:
        rows = zip(digests, map(np.ndarray.tobytes, features), strict=True)
        with self._open() as database:
            database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)

    def read(self, digests: Sequence[str]) -> np.ndarray:
        rows = bytearray()
        with self._open() as database:
            for digest in digests:
                found = database.execute("SELECT row FROM features WHERE digest = ?", (digest,))
                rows += found.fetchone()[0]
        return np.frombuffer(rows, np.float16).reshape(len(digests), -1)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, SECONDS_TO_WAIT_FOR_A_WRITER)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS features (digest TEXT PRIMARY KEY, row)")
                yield db
        except sqlite3.Error as error:
            raise UserError(
                f"The feature cache {self.path} cannot be used ({error}). Delete it, or choose "
                "another folder with --cache."
            ) from None
