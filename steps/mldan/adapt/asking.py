"""Which target images are most worth labelling, and the file that asks for their labels."""

from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path

import numpy as np
import torch

from mldan.adapt.view import View
from mldan.methods.settling import cluster_trust, nearness

# An image alone counts for less than its share of a group does.
MOST_CONSIDERED, FADE, ALONE = 3000, 0.3, 0.3


def worth_labelling(
    view: View, probabilities: np.ndarray, most: int, labelled: Collection[int]
) -> list[int]:
    """One by one, the image that is near to most doubt which no label is near to yet. Where the
    clusters do not follow the classes, every image is equally in doubt."""
    free = np.setdiff1d(np.arange(len(view.target)), list(labelled))[:MOST_CONSIDERED]
    rows = np.concatenate([free, list(labelled)[:MOST_CONSIDERED]]).astype(int)
    near = nearness(view.target[rows.tolist()], torch.arange(len(free)), FADE)
    covered, near = near[len(free) :], near[: len(free)].fill_diagonal_(ALONE)
    covered = covered.amax(0) if len(covered) else near.new_zeros(len(free))
    doubt = 1 - cluster_trust(view.purity) * torch.tensor(probabilities[free].max(1))
    chosen: list[int] = []
    for _ in range(min(most, len(free))):
        gains = (near - covered).relu_() @ doubt
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covered = torch.maximum(covered, near[best])
        covered[best] = 1
    return free[chosen].tolist()


def free_name(folder: Path, inputs: Iterable[Path]) -> Path:
    """to-label.csv, unless somebody has begun to fill that in."""
    names = (f"to-label{f'-{number}' * (number > 1)}.csv" for number in count(1))
    files, read = (folder / name for name in names), set(map(Path.resolve, inputs))
    return next(file for file in files if file.resolve() not in read and not _is_filled(file))


def _is_filled(file: Path) -> bool:
    if not file.is_file():
        return False
    heading, *rows = file.read_bytes().splitlines() or [b"path,label"]
    return heading != b"path,label" or not all(row.endswith(b",") for row in rows)
