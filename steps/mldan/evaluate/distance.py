"""Cosine distances between the target images of a confused class and the rest (Table 9)."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.models.network import Network
from mldan.records.schema import Confusion, DistanceResult, Neighbour
from mldan.train.compute import Compute
from mldan.train.inputs import Inputs
from mldan.train.predict import encoded

ANCHORS_AT_ONCE = 512


def distance_test(
    network: Network,
    target: Inputs,
    labels: np.ndarray,
    classes: list[str],
    confusion: Confusion,
    compute: Compute,
) -> DistanceResult:
    """On the encoder's output, the one representation that all methods have."""
    features = torch.cat([encoded(network, batch, compute) for batch in target.batches()])
    return confused_distances(features, labels, classes, confusion)


def confused_distances(
    features: Tensor, labels: np.ndarray, classes: list[str], confusion: Confusion
) -> DistanceResult:
    """Every image of the mistaken class is an anchor. A negative is any image of another class."""
    features = F.normalize(features)
    same = torch.tensor(labels == classes.index(confusion.true), device=features.device)

    def extremes(anchors: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        distances = (1 - anchors @ features.T).clamp(min=0)
        far, positive = distances.masked_fill(~same, -1).max(1)
        near, negative = distances.masked_fill(same, 2).min(1)
        return far, positive, near, negative

    def neighbour(distance: Tensor, index: Tensor) -> Neighbour:
        label = classes[labels[int(index)]]
        return Neighbour(index=int(index), label=label, distance=round(distance.item(), 4))

    every = [extremes(part) for part in features[same].split(ANCHORS_AT_ONCE)]
    shown = extremes(features[confusion.example][None])
    return DistanceResult(
        label=confusion.true,
        confused=confusion.predicted,
        anchor=confusion.example,
        farthest_positive=neighbour(*shown[:2]),
        nearest_negative=neighbour(*shown[2:]),
        anchors=int(same.sum()),
        mean_farthest_positive=round(torch.cat([part[0] for part in every]).mean().item(), 4),
        mean_nearest_negative=round(torch.cat([part[2] for part in every]).mean().item(), 4),
    )
