"""Predictions, and the CSV that holds them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.csv_files import csv_text
from mldan.images.check import Picture
from mldan.images.find import printable


class Prediction(NamedTuple):
    path: str
    label: str
    confidence: float


def listed(
    root: Path, pictures: Sequence[Picture], probabilities: np.ndarray, classes: Sequence[str]
) -> list[Prediction]:
    return sorted(
        Prediction(
            picture.path.relative_to(root).as_posix(), classes[row.argmax()], row.max().item()
        )
        for picture, row in zip(pictures, probabilities, strict=True)
    )


def as_csv(predictions: Iterable[Prediction]) -> str:
    """Text that a spreadsheet would run gets an apostrophe, unless it can stay true without one."""
    rows = (
        {
            "path": _inert(path),
            "label": int(label) if re.fullmatch(r"-[1-9][0-9]*", label) else label,
            "confidence": confidence,
        }
        for path, label, confidence in predictions
    )
    return csv_text(Prediction._fields, rows)


def to_label_csv(root: Path, pictures: Iterable[Picture]) -> str:
    paths = (picture.path.relative_to(root).as_posix() for picture in pictures)
    return csv_text(("path", "label"), ({"path": _inert(path)} for path in paths))


def _inert(path: str) -> str:
    return re.sub(r"^(?=[=+@\t\r-])", "./", printable(path))
