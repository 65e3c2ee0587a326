"""Which target images are most worth labelling, and the file that asks for their labels."""

import warnings
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path

import numpy as np

from mldan.adapt.view import View
from mldan.methods.graph import MOST_COMPARED
from mldan.methods.settling import cluster_trust

# So that regions which the model is sure of are not left out altogether.
LEAST_DOUBT = 0.02


def worth_labelling(
    view: View, probabilities: np.ndarray, most: int, labelled: Collection[int]
) -> list[int]:
    """The images nearest to k-means centres. Where clusters follow the classes, and so the
    model's doubt means something, the centres are drawn to the doubtful images."""
    from sklearn.cluster import KMeans

    free = np.setdiff1d(np.arange(len(view.target)), list(labelled))[:MOST_COMPARED]
    if not most or most >= len(free):
        return free[:most].tolist()
    labels, trust = probabilities[free].argmax(1), cluster_trust(view.purity)
    doubt = 1 - np.sqrt(probabilities[free, labels] * view.baseline.numpy()[free, labels])
    rows = view.target.numpy()[free]
    centres = KMeans(most, n_init=3, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # Images may have equal features.
        centres.fit(rows, sample_weight=trust * doubt + (1 - trust) + LEAST_DOUBT)
    chosen: list[int] = []
    for distances in centres.transform(rows).T:
        chosen.append(
            next(int(row) for row in distances.argsort(kind="stable") if row not in chosen)
        )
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
