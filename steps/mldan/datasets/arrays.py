"""A domain's images and labels as arrays. Images are decoded once, then memory-mapped."""

import hashlib
import io
import os
import tempfile
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mldan.console import progress
from mldan.datasets import manifest
from mldan.datasets.manifest import StoredDomain, StoredSplit
from mldan.datasets.pack import Pack, open_pack
from mldan.errors import UserError
from mldan.files import locked, remembered, write_text
from mldan.images.decode import decode
from mldan.machine import in_threads, need_space
from mldan.plan.catalogue import dataset
from mldan.plan.strict import unknown
from mldan.plan.study import Study

SPLITS = ("train", "test")


def classes(study: Study, name: str) -> list[str]:
    info = dataset(study, name)
    if info.layout != "own":
        return sorted(info.classes)
    return list(next(iter(manifest.read(study, name).values())).classes)


def has_test_split(study: Study, name: str, domain: str) -> bool:
    info = dataset(study, name)
    info.check_domains([domain])
    return info.domains[domain].has_test_split


def labels(study: Study, name: str, domain: str, split: str) -> NDArray[np.int64]:
    with open_pack(study, name, _split(_stored(study, name, domain), split)) as pack:
        return pack.labels


def digests(study: Study, name: str, domain: str, split: str) -> list[str]:
    """Each image's SHA-256, in the order of `labels`."""
    with open_pack(study, name, _split(_stored(study, name, domain), split)) as pack:
        return [hashlib.sha256(pack.read(index)).hexdigest() for index in range(len(pack.labels))]


def images(study: Study, name: str, domain: str, split: str, size: int) -> NDArray[np.uint8]:
    """(N, size, size, 3), read-only, in the order of `labels`."""
    stored = _split(_stored(study, name, domain), split)
    path, shape = manifest.decoded_path(study, name, stored, size), (stored.images, size, size, 3)
    if not is_whole(path):
        with locked(path.with_suffix(".lock")):
            if not is_whole(path):
                with open_pack(study, name, stored) as pack:
                    _decode_all(pack, size, path, f"Decoding {name} {domain}")
    return np.memmap(path, np.uint8, mode="r", shape=shape)


def gathered(parts: Sequence[tuple[np.ndarray, np.ndarray]], folder: Path) -> np.ndarray:
    """The chosen rows of several arrays, in a nameless file that vanishes with its last reader."""
    first, count = parts[0][0], sum(len(chosen) for _, chosen in parts)
    need_space(folder, count * first[0].nbytes, "Joining a task's images")
    with tempfile.TemporaryFile(dir=folder) as file:
        for rows, chosen in parts:
            file.writelines(rows[place].tobytes() for place in chosen)
        file.flush()
        return np.memmap(file, first.dtype, "r", shape=(count, *first.shape[1:]))


def picture(
    study: Study, name: str, domain: str, split: str, index: int, size: int
) -> NDArray[np.uint8]:
    """One image, without decoding the rest."""
    with open_pack(study, name, _split(_stored(study, name, domain), split)) as pack:
        return _decode(pack, size, index)


def _stored(study: Study, name: str, domain: str) -> StoredDomain:
    stored = manifest.read(study, name)
    if domain not in stored:
        raise UserError(f"{name} {domain} vanished from {study.data_dir}. Repeat the command.")
    return stored[domain]


def _split(domain: StoredDomain, split: str) -> StoredSplit:
    if split not in SPLITS:
        raise UserError(unknown("split", split, SPLITS))
    return domain.splits.get(split, domain.splits["train"])


def is_whole(path: Path) -> bool:
    """Whether it is as it was written. It is read again only after it was touched."""
    written = path.with_suffix(".crc32")
    return path.exists() and written.exists() and written.read_bytes() == _checksum(path).encode()


def _checksum(path: Path) -> str:
    def compute() -> str:
        checksum = 0
        with path.open("rb") as file:
            while chunk := file.read(1 << 22):
                checksum = zlib.crc32(chunk, checksum)
        return str(checksum)

    return remembered(path.with_suffix(".checked"), [path], compute)


def _decode(pack: Pack, size: int, index: int) -> NDArray[np.uint8]:
    return decode(io.BytesIO(pack.read(index)), size)


def _decode_all(pack: Pack, size: int, path: Path, label: str) -> None:
    """Images are appended in order, so the unfinished file's length says where to resume."""
    total, each = len(pack.labels), size * size * 3
    unfinished = path.with_suffix(".unfinished")
    done = min(total, unfinished.stat().st_size // each) if unfinished.exists() else 0
    need_space(path.parent, (total - done) * each, label)
    with (
        unfinished.open("ab") as file,
        progress(label, total, "image", done) as bar,
    ):
        file.truncate(done * each)
        for image in in_threads(partial(_decode, pack, size), range(done, total)):
            file.write(image.tobytes())
            bar.update()
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)
    write_text(path.with_suffix(".crc32"), _checksum(path))
