"""Stress targets: the part of a target that `target_classes` keeps. No seed changes it."""

import numpy as np

# Of a long-tailed target's last class, as a share of its images.
TAIL = 0.1


def class_shares(kind: str, labels: np.ndarray, classes: int) -> np.ndarray:
    """How much of each class is kept, given the labels of the target's training split."""
    if kind == "half":
        return (np.arange(classes) < classes / 2).astype(float)
    largest_first = np.argsort(-np.bincount(labels, minlength=classes), kind="stable")
    return np.geomspace(1, TAIL, classes)[largest_first.argsort()]


def kept_images(labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Images are stored by their hashes, so each class's first are a fair sample, and their order
    tells nothing of their labels."""
    members = (np.flatnonzero(labels == label) for label in range(len(shares)))
    counts = np.ceil(np.round(shares * np.bincount(labels, minlength=len(shares)), 6)).astype(int)
    return np.sort(np.concatenate([m[:n] for m, n in zip(members, counts, strict=True)]))
