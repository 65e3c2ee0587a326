"""Which images are copies of one another: the same file, or one saved again or resized."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.console import some
from mldan.images.check import Picture
from mldan.images.facts import GREY, Facts

# Each image is compared with this many that are nearest in the thumbnails' main directions.
NEIGHBOURS, DIRECTIONS, SAMPLE = 8, 12, 5000
# Grey levels by which two thumbnails may differ: on average, anywhere, and in colour.
LOSSY, LOSSLESS = (2.0, 10, 4), (0.5, 2, 1)
# Smaller images keep more of a JPEG's noise in their thumbnails.
SMALL, LOSSY_AND_SMALL = (2 * GREY) ** 2, (3.0, 12, 6)
AT_ONCE = 2048


def originals(pictures: Sequence[Picture]) -> dict[str, str]:
    """For each digest, that of the best of its copies: lossless, then largest."""
    distinct = {picture.digest: picture for picture in pictures}.values()
    ranked = sorted(
        distinct, key=lambda p: (not p.facts.lossless, -p.facts.pixels, -_bytes(p), p.digest)
    )
    facts, first = [picture.facts for picture in ranked], list(range(len(ranked)))
    # Only against an original, or a slow film's frames would chain into one image.
    for later, earlier in _near_pairs(facts):
        if first[later] == later and _alike(facts[later], facts[first[earlier]]):
            first[later] = first[earlier]
    return {picture.digest: ranked[n].digest for picture, n in zip(ranked, first, strict=True)}


def _bytes(picture: Picture) -> int:
    return picture.path.stat().st_size


def _near_pairs(facts: Sequence[Facts]) -> list[tuple[int, int]]:
    from scipy.spatial import KDTree

    if len(facts) < 2:
        return []
    thumbnails = b"".join(each.thumbnail for each in facts)
    rows = np.frombuffer(thumbnails, np.uint8).reshape(len(facts), -1)
    parts = np.array_split(np.arange(len(rows)), len(rows) // AT_ONCE + 1)
    sample = rows[:: len(rows) // SAMPLE + 1].astype(np.float32)
    axes = np.linalg.eigh(np.cov(sample.T, dtype=np.float32))[1][:, -DIRECTIONS:]
    places = np.concatenate([rows[part] @ axes for part in parts])
    reach = LOSSY_AND_SMALL[0] * GREY
    _, nearest = KDTree(places).query(places, NEIGHBOURS, eps=1, distance_upper_bound=reach)
    own = np.arange(len(rows)).repeat(NEIGHBOURS)
    pairs = np.stack([own, nearest.ravel()], 1)
    pairs = np.sort(pairs[(pairs[:, 1] < len(rows)) & (pairs[:, 1] != own)])[:, ::-1]
    return list(map(tuple, np.unique(pairs, axis=0).tolist()))


def _alike(first: Facts, second: Facts) -> bool:
    # Two lossless files of one size differ only if their pictures do.
    exact = first.lossless and second.lossless and first.pixels == second.pixels
    mean, anywhere, colour = LOSSLESS if exact else LOSSY
    one, other = (np.frombuffer(each.thumbnail, np.uint8) for each in (first, second))
    difference = one.astype(np.float32) - other
    grey, colours = difference[: GREY**2], difference[GREY**2 :]
    if not exact and min(first.pixels, second.pixels) < SMALL:
        mean, anywhere, colour = LOSSY_AND_SMALL
        grey = grey.reshape(GREY // 2, 2, GREY // 2, 2).mean((1, 3))
    # Deep images' thumbnails were scaled apart, which hides a difference in brightness.
    a, b = first.values, second.values
    if a and b and a.kind == b.kind and not np.allclose(a[1:], b[1:], rtol=0.02):
        return False
    close = np.abs(grey).max() <= anywhere and np.abs(colours).max() <= colour
    return bool(close and np.square(grey).mean() <= mean**2)


class Counted(NamedTuple):
    """A labelled set with each image once."""

    pictures: list[Picture]
    # The files of each image that is there several times, and of each under several classes.
    repeated: list[list[Path]]
    disputed: list[list[Path]]


def once_each(
    pictures: Sequence[Picture], original: Mapping[str, str], labels: Mapping[Path, str] = {}
) -> Counted:
    """One file under two classes is left out. Files that differ may differ in what matters."""
    groups: dict[str, list[Picture]] = defaultdict(list)
    for picture in sorted(pictures, key=lambda p: (original[p.digest] != p.digest, p.digest)):
        groups[original[picture.digest]].append(picture)
    counted = Counted([], [], [])
    for group in groups.values():
        classes: dict[str, set[str | None]] = defaultdict(set)
        for picture in group:
            classes[picture.digest].add(labels.get(picture.path))
        sure = [picture for picture in group if len(classes[picture.digest]) == 1]
        counted.pictures.extend({labels.get(p.path): p for p in reversed(sure)}.values())
        if len(group) > 1:
            several = len(set().union(*classes.values())) > 1
            (counted.disputed if several else counted.repeated).append([p.path for p in group])
    counted.pictures.sort(key=lambda picture: picture.digest)
    return counted


class Copies(NamedTuple):
    """Groups of files that show one image, and what was done about them."""

    finding: str
    groups: list[list[Path]]

    def __str__(self) -> str:
        groups = (" = ".join(map(str, group[:3])) for group in self.groups)
        return f"{len(self.groups):,} {self.finding}: {some(groups, 3)}"


def copies_within(name: object, counted: Counted) -> list[Copies]:
    disputed = f"image(s) of {name} have several classes; identical files are left out"
    found = [
        Copies(f"image(s) are in {name} more than once, and count once", counted.repeated),
        Copies(disputed, counted.disputed),
    ]
    return [copies for copies in found if copies.groups]
