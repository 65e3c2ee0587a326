"""A pack: all the image files of one split in a single file, ordered by their SHA-256.

The bytes are MAGIC, the number of images, a ROW for each, then the files as they were supplied.
Equal images and labels give an equal pack on any machine.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from mldan.datasets.manifest import StoredSplit
from mldan.errors import UserError
from mldan.files import file_digest, remembered
from mldan.plan.catalogue import dataset
from mldan.plan.study import Study

MAGIC = b"mldan pack 1\n"
ROW = np.dtype([("length", "<i8"), ("label", "<i8")])


def write_pack(path: Path, rows: Sequence[tuple[int, int]], files: Iterable[bytes]) -> str:
    """Write the pack and return its SHA-256. `rows` holds each file's length and label."""
    header = MAGIC + len(rows).to_bytes(8, "little") + np.array(rows, ROW).tobytes()
    digest = hashlib.sha256()
    with path.open("wb") as pack:
        for content in chain([header], files):
            pack.write(content)
            digest.update(content)
        pack.flush()
        os.fsync(pack.fileno())
    return digest.hexdigest()


class Pack:
    """Reads single images, from any number of threads."""

    def __init__(self, file: IO[bytes]) -> None:
        file.seek(len(MAGIC))
        count = int.from_bytes(file.read(8), "little")
        rows = np.frombuffer(file.read(count * ROW.itemsize), ROW)
        self.labels: NDArray[np.int64] = rows["label"].astype(np.int64)
        self._lengths = rows["length"]
        self._starts = file.tell() + self._lengths.cumsum() - self._lengths
        self._file = file

    def read(self, index: int) -> bytes:
        return os.pread(self._file.fileno(), self._lengths[index], self._starts[index])


def verify(study: Study, name: str, split: StoredSplit) -> None:
    path = study.data_dir / name / split.file
    note = study.cache_dir / "checked" / name / split.file
    if remembered(note, [path], lambda: file_digest(path)) != split.sha256:
        advice = "Delete that file to have it prepared again"
        if dataset(study, name).layout not in ("own", "generated"):
            advice += f", or add the data you want on purpose: mldan data add {name} PATH"
        raise UserError(
            f"{path} has changed since it was stored, so runs on it would not be runs on the "
            f"recorded data. {advice}"
        )


@contextmanager
def open_pack(study: Study, name: str, split: StoredSplit) -> Iterator[Pack]:
    verify(study, name, split)
    with (study.data_dir / name / split.file).open("rb") as file:
        yield Pack(file)
