"""Taking images in: check them all, pack them, and only then let the manifest name them."""

import hashlib
import io
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from mldan.console import class_mismatch, progress, say, some
from mldan.datasets import manifest
from mldan.datasets.layouts import Sample
from mldan.datasets.manifest import StoredDomain, StoredSplit
from mldan.datasets.pack import write_pack
from mldan.errors import UserError
from mldan.files import atomic, is_leftover, locked
from mldan.images.facts import examine
from mldan.machine import in_threads, need_space
from mldan.plan.catalogue import DatasetInfo
from mldan.plan.study import Study


class Spooled(NamedTuple):
    """An image in the spool file. These sort into the order of a pack."""

    sha256: str
    label: str
    start: int
    length: int


Splits = dict[str, list[Spooled]]


@contextmanager
def changing(study: Study, name: str) -> Iterator[None]:
    """Be the dataset's only writer, and clear away what a killed one left."""
    with locked(study.cache_dir / "locks" / f"data-{name}.lock"):
        _sweep(study, name)
        try:
            yield
        finally:
            _sweep(study, name)


def leftovers(study: Study, name: str) -> list[Path]:
    """What a writer put in the data folder or replaced there, and the manifest does not name.

    No other pack is ever deleted: it may be someone's only copy, with its manifest mislaid.
    """
    folder = study.data_dir / name
    touched = {note.stem for note in _staging(study, name).glob("*.touched")}
    unused = touched - _files(manifest.read(study, name))
    return [
        *filter(is_leftover, folder.glob(".*")),
        *(path for path in folder.glob("*") if path.name in unused),
    ]


def _files(domains: dict[str, StoredDomain]) -> set[str]:
    return {split.file for domain in domains.values() for split in domain.splits.values()}


def _staging(study: Study, name: str) -> Path:
    """It is cleared whole, so it has a name that no folder of a user's would have."""
    return study.cache_dir / ".mldan-staging" / name


def _sweep(study: Study, name: str) -> None:
    for path in leftovers(study, name):
        path.unlink()
    shutil.rmtree(_staging(study, name), ignore_errors=True)


def take_in(
    study: Study, info: DatasetInfo, samples: Iterable[Sample], keep_stored: bool = False
) -> list[str]:
    """Store the domains among `samples`, all or none, and name them. Call it within `changing`."""
    staging = _staging(study, info.name)
    staging.mkdir(parents=True, exist_ok=True)
    with (staging / "spool").open("w+b") as spool:
        found = _spool(info, samples, spool)
        kept = manifest.read(study, info.name) if keep_stored else {}
        codes = [code for code in info.domains if code in found and code not in kept]
        for code in codes:
            _check(info, code, found[code])
        need_space(staging, spool.tell(), f"Packing {info.title}")
        added = {code: _pack(info, code, found[code], spool, staging) for code in codes}
        spool.truncate(0)
    if added:
        _publish(study, info, added, staging)
    return [code for code in info.domains if code in found]


def _examine(sample: Sample) -> tuple[Sample, str | None]:
    """The sample and its SHA-256, or None if it cannot be decoded."""
    if sample.shown and isinstance(examine(io.BytesIO(sample.content)), str):
        return sample, None
    return sample, hashlib.sha256(sample.content).hexdigest()


def _spool(info: DatasetInfo, samples: Iterable[Sample], spool: IO[bytes]) -> dict[str, Splits]:
    """Archives come in their own order and can be read only once, so images wait on disk."""
    found: dict[str, Splits] = defaultdict(lambda: defaultdict(list))
    unreadable = []
    total = sum((each.images or 0) + (each.test_images or 0) for each in info.domains.values())
    with progress(f"Checking {info.title}", total, "image") as bar:
        for sample, sha256 in in_threads(_examine, samples):
            if sha256 is None:
                unreadable.append(str(sample.shown))
                continue
            image = Spooled(sha256, sample.label, spool.tell(), len(sample.content))
            found[sample.domain][sample.split].append(image)
            spool.write(sample.content)
            bar.update()
    if unreadable:
        raise UserError(f"{len(unreadable)} image(s) cannot be read: {some(unreadable, 50)}")
    spool.flush()
    return found


def _check(info: DatasetInfo, code: str, splits: Splits) -> None:
    domain = info.domains[code]
    where = f"{info.title}, domain {code} ({domain.title})"
    for split, expected in (("train", domain.images), ("test", domain.test_images)):
        if expected is None:
            continue
        images = splits.get(split)
        if not images:
            raise UserError(f"{where}: no {split} split. Give a folder that holds both splits.")
        # Each split of DomainNet's paintings lacks a class that the other has.
        counted = splits.values() if info.layout == "split-lists" else [images]
        labels = {image.label for each in counted for image in each}
        if mismatch := class_mismatch(labels, set(info.classes)):
            raise UserError(f"{where}: {mismatch}")
        if len(images) != expected:
            kind = f"{split} images" if domain.test_images else "images"
            message = f"{where}: found {len(images):,} {kind}, but the benchmark has {expected:,}"
            if domain.counts_confirmed:
                raise UserError(message)
            say(f"Warning: {message}")


def _pack(
    info: DatasetInfo, code: str, splits: Splits, spool: IO[bytes], staging: Path
) -> StoredDomain:
    classes = sorted({image.label for images in splits.values() for image in images})
    number = {label: index for index, label in enumerate(classes)}
    stored = {}
    for split, images in splits.items():
        images.sort()
        sha256 = write_pack(
            staging / "pack",
            [(image.length, number[image.label]) for image in images],
            (os.pread(spool.fileno(), image.length, image.start) for image in images),
        )
        # A name of its own lets the old pack live until the manifest is replaced.
        file = (staging / "pack").replace(staging / f"{code}.{split}.{sha256[:12]}.pack")
        stored[split] = StoredSplit(file=file.name, sha256=sha256, images=len(images))
    if info.layout == "generated":
        digest = manifest.recipe_digest(info, code)
    else:
        digest = manifest.domain_digest(
            (split, image.sha256, image.label) for split in splits for image in splits[split]
        )
    if not digest.startswith(info.domains[code].reference or ""):
        say(
            f"Warning: {info.title}, domain {code} has the right classes and counts, but other "
            "images or labels than the reference copy. Its scores may not be comparable."
        )
    return StoredDomain(digest=digest, classes=tuple(classes), splits=stored)


def _publish(
    study: Study, info: DatasetInfo, added: dict[str, StoredDomain], staging: Path
) -> None:
    folder = study.data_dir / info.name
    before = manifest.read(study, info.name)
    for file in _files(before) | _files(added):
        (staging / f"{file}.touched").touch()
    for code, domain in added.items():
        for split in domain.splits.values():
            with atomic(folder / split.file) as scratch:
                shutil.move(staging / split.file, scratch)
        if code in before and before[code].digest != domain.digest:
            say(f"{info.title}: domain {code} has changed, so its tasks will get new runs.")
    manifest.write(study, info.name, before | added)
