"""ILA-DA's affinities between a source batch and a target batch, and its contrastive loss."""

import torch
from torch import Tensor

from mldan.methods.losses import squared_distances


def similarities(source: Tensor, target: Tensor) -> Tensor:
    """1 / (1 + Euclidean distance), source rows by target columns."""
    return 1 / (1 + squared_distances(source, target).clamp(min=1e-12).sqrt())


@torch.no_grad()
def affinities(
    similarity: Tensor, labels: Tensor, neighbours: int, per_class: int, kept_share: float
) -> Tensor:
    """+1 where a target image's pseudo-label is the source image's label, and otherwise -1.

    The columns of the target images that fail the ratio test are 0.
    """
    neighbours = min(neighbours, len(labels))
    nearness, nearest = similarity.T.topk(neighbours)
    voters = labels[nearest]
    # A vote is worth 1, plus too little to do more than break a tie in favour of the nearer.
    worth = 1 + nearness / (neighbours + 1)
    votes = ((voters[:, :, None] == voters[:, None, :]) * worth[:, None, :]).sum(2)
    same = labels[:, None] == voters.gather(1, votes.argmax(1, keepdim=True)).T

    like = (similarity * same).topk(per_class, dim=0).values.sum(0)
    unlike = (similarity * ~same).topk(per_class, dim=0).values.sum(0)
    surest = (like / unlike).topk(max(1, int(kept_share * similarity.shape[1]))).indices
    return torch.where(same, 1, -1) * torch.zeros_like(like).index_fill_(0, surest, 1)


def multi_sample_contrast(similarity: Tensor, affinity: Tensor) -> Tensor:
    """The mean over the source images that have a positive and a negative; 0 if none has."""
    weights = similarity.exp()
    positive, negative = (weights * (affinity > 0)).sum(1), (weights * (affinity < 0)).sum(1)
    valid = (positive > 0) & (negative > 0)
    losses = torch.log1p(negative / torch.where(valid, positive, 1))
    return (losses * valid).sum() / valid.sum().clamp(min=1)
