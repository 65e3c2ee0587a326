"""Checking image files before any long work starts, and decoding them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.cache import ImageCache
from mldan.console import progress, say, some
from mldan.errors import UserError
from mldan.files import file_digest
from mldan.images.decode import FULL_SPAN, Span, decode
from mldan.images.facts import Facts, examine
from mldan.images.spans import Spans, Values
from mldan.machine import in_threads
from mldan.plan import code

SKIPPING = "Repair or remove them, or add --skip-unreadable."


class Picture(NamedTuple):
    path: Path
    digest: str
    facts: Facts
    span: Span = FULL_SPAN

    @property
    def key(self) -> str:
        """Stands for its decoded pixels."""
        return f"{self.digest} {self.span}" if self.facts.values else self.digest


class Checked(NamedTuple):
    readable: dict[Path, Picture]
    faults: dict[Path, str]

    def pictures(self, paths: Sequence[Path]) -> list[Picture]:
        """The readable ones, in the order of their content: names cannot affect any result."""
        found = (self.readable[path] for path in paths if path in self.readable)
        return sorted(found, key=lambda picture: picture.digest)


def check(
    paths: Sequence[Path], skip_unreadable: bool, cache: Path | None = None, fix: str = SKIPPING
) -> Checked:
    """Read every file. What is known in the folder `cache` is not decoded again."""
    faults: dict[Path, str] = {}

    def digest_of(path: Path) -> str | None:
        try:
            return file_digest(path)
        except (OSError, ValueError) as error:  # or a listed name that no file could have
            faults[path] = getattr(error, "strerror", None) or str(error)
            return None

    digests = {p: d for p, d in zip(paths, in_threads(digest_of, paths), strict=True) if d}
    found = _facts({digest: path for path, digest in digests.items()}, cache)
    checked = Checked({}, {})
    for path in paths:
        facts = faults.get(path) or found[digests[path]]
        if isinstance(facts, str):
            checked.faults[path] = facts
        else:
            checked.readable[path] = Picture(path, digests[path], facts)
    if checked.faults:
        lines = "".join(f"\n  {path}: {fault}" for path, fault in checked.faults.items())
        listed = f"{len(checked.faults)} image(s) cannot be used:{lines}"
        if not skip_unreadable:
            raise UserError(f"{listed}\n{fix}")
        say(f"Warning: {listed}\nThey are left out.")
    return checked


def _facts(files: dict[str, Path], folder: Path | None) -> dict[str, Facts | str]:
    cache = folder and ImageCache(folder / f"facts-{code.digest('mldan.images.facts')}.sqlite")
    known = cache.read(files) if cache else {}
    found: dict[str, Facts | str] = {digest: Facts.restored(each) for digest, each in known.items()}
    new = [digest for digest in files if digest not in known]
    with progress("Checking images", len(new), "image") as bar:
        for digest, facts in zip(
            new, in_threads(examine, map(files.__getitem__, new)), strict=True
        ):
            found[digest] = facts
            bar.update()
    if cache:
        cache.add((d, facts.stored()) for d in new if isinstance(facts := found[d], Facts))
    return found


def deep_values(pictures: Sequence[Picture]) -> list[Values]:
    return [picture.facts.values for picture in pictures if picture.facts.values]


def scaled(pictures: Sequence[Picture], spans: Spans) -> list[Picture]:
    return [p._replace(span=spans[v.kind]) if (v := p.facts.values) else p for p in pictures]


def blanks(pictures: Sequence[Picture], place: object) -> list[str]:
    """Names those of one colour all over. A set that has nothing else to show is refused."""
    found = [str(picture.path) for picture in pictures if picture.facts.blank]
    if len(found) == len(pictures) > 1 and len({p.facts[2:] for p in pictures}) == 1:
        raise UserError(f"Every image of {place} is blank, such as {found[0]}.")
    if found:
        say(f"Warning: {len(found)} image(s) are blank: {some(found)}")
    return found


def decoded(pictures: Sequence[Picture], size: int) -> Iterator[np.ndarray]:
    def one(picture: Picture) -> np.ndarray:
        try:
            return decode(picture.path, size, picture.span)
        except (OSError, ValueError) as error:
            raise UserError(f"{picture.path} changed after it was checked: {error}") from None

    return in_threads(one, pictures)
