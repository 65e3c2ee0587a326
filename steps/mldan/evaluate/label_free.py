"""Scores of a model on the target that need no labels. Higher is better."""

import torch
from torch import Tensor
from torch.nn import functional as F

KMEANS_ROUNDS = 10


def bnm(logits: Tensor) -> float:
    """The nuclear norm of the matrix of predictions, for each image."""
    predictions = logits.softmax(1).double()
    squared = torch.linalg.eigvalsh((predictions.T @ predictions).cpu())
    return squared.clamp(min=0).sqrt().sum().item() / len(logits)


def class_ami(features: Tensor, logits: Tensor) -> float:
    """How well the predicted classes agree with a k-means that starts from their means."""
    from sklearn.metrics import adjusted_mutual_info_score

    predicted = clusters = logits.argmax(1)
    for _ in range(KMEANS_ROUNDS):
        members = F.one_hot(clusters.unique(return_inverse=True)[1]).float()
        centres = members.T @ features / members.sum(0)[:, None]
        previous, clusters = (
            clusters,
            (centres.square().sum(1) - 2 * features @ centres.T).argmin(1),
        )
        if torch.equal(previous, clusters):
            break
    if len(predicted.unique()) == 1:
        return 0.0  # the formula would call a collapsed model perfect
    return float(adjusted_mutual_info_score(predicted.cpu().numpy(), clusters.cpu().numpy()))
