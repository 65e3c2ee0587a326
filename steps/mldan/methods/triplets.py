"""ML-DAN's margins, mining and triplet loss. Equation numbers are its paper's."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.methods.losses import squared_distances
from mldan.methods.memory import first_copies
from mldan.methods.ml_dan_settings import Settings
from mldan.train.feed import Feed

SMALLEST_GAP = 1e-6


def measured(squared: Tensor, distance: str) -> Tensor:
    return squared if distance == "squared" else squared.clamp(min=1e-12).sqrt()


def critical_pairs(predictions: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The two leading classes, and the gap between them, of the least decided rows. Eq. 2-4."""
    values, classes = predictions.topk(2, dim=1)
    gaps, rows = (values[:, 0] - values[:, 1]).topk(count, largest=False)
    return classes[rows], gaps


class Margins(nn.Module):
    """For each pair of classes, the mean of its boundary thresholds so far. Eq. 5-6."""

    counts: Tensor
    totals: Tensor

    def __init__(self, classes: int, base: float, gap_weight: float) -> None:
        super().__init__()
        self.base, self.gap_weight = base, gap_weight
        self.register_buffer("counts", torch.zeros(classes, classes))
        self.register_buffer("totals", torch.zeros(classes, classes))

    def observe(self, pairs: Tensor, gaps: Tensor) -> None:
        above_base = -self.gap_weight * gaps.clamp(min=SMALLEST_GAP).log()
        places = (pairs * len(self.counts) + pairs.flip(1)).flatten()  # (a, b) and (b, a)
        above_base = above_base[:, None].expand(-1, 2).flatten()
        self.totals.view(-1).index_add_(0, places, above_base)
        self.counts.view(-1).index_add_(0, places, torch.ones_like(above_base))

    def forward(self) -> Tensor:
        return self.base + self.totals / self.counts.clamp(min=1)


class Bank(nn.Module):
    """Each source image's latest embedding, so that mining costs no pass through the network."""

    embeddings: Tensor
    seen: Tensor

    def __init__(self, images: int, width: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", torch.zeros(images, width))
        self.register_buffer("seen", torch.zeros(images, dtype=torch.bool))

    def remember(self, indices: Tensor, embeddings: Tensor) -> None:
        self.embeddings.index_copy_(0, indices, embeddings.detach().float()[first_copies(indices)])
        self.seen.index_fill_(0, indices, True)

    def mine(
        self, feed: Feed, pairs: Tensor, margins: Tensor, settings: Settings
    ) -> tuple[Tensor, Tensor]:
        """For each pair (a, b), a triplet (a, a, b) that violates its margin, and whether one does.

        The anchor is drawn from those that violate it with their farthest positive and nearest
        negative. Taking the worst would return the same outlier at every step.
        """
        members, real = feed.class_members(pairs, settings.mining_pool)
        # Indexing would copy value by value, where this copies whole rows.
        usable, embeddings = real & self.seen[members], F.embedding(members, self.embeddings)
        distances = measured(squared_distances(embeddings[:, :1], embeddings), settings.distance)
        itself = torch.eye(members.shape[2], dtype=torch.bool, device=members.device)
        to_own = distances[:, 0].masked_fill(~usable[:, :1] | itself, -torch.inf)
        to_other = distances[:, 1].masked_fill(~usable[:, 1:], torch.inf)
        (far, positive), (near, negative) = to_own.max(2), to_other.min(2)
        margin = margins[pairs[:, :1], pairs[:, 1:]]
        violates = usable[:, 0] & (far - near + margin > 0)
        anchor = _one_of(violates)
        positive, negative = positive.gather(1, anchor), negative.gather(1, anchor)
        if settings.violators == "any":
            to_own, to_other = (
                d.take_along_dim(anchor[..., None], 1)[:, 0] for d in (to_own, to_other)
            )
            positive = _one_of(to_own - near.gather(1, anchor) + margin > 0)
            negative = _one_of(to_own.gather(1, positive) - to_other + margin > 0)
        own, other = members.unbind(1)
        triplets = [own.gather(1, anchor), own.gather(1, positive), other.gather(1, negative)]
        return torch.cat(triplets, 1), violates.any(1)


def drawn_triplets(feed: Feed, pairs: Tensor) -> tuple[Tensor, Tensor]:
    """As `Bank.mine`, but with no search: three images at random, violating or not."""
    members, real = feed.class_members(torch.cat([pairs[:, :1], pairs], 1), 1)
    return members[..., 0], real[..., 0].all(1)


def _one_of(allowed: Tensor) -> Tensor:
    """For each row, the place of one of its true values, at random."""
    return (allowed + torch.rand(allowed.shape, device=allowed.device) / 2).argmax(1, keepdim=True)


def batch_triplet_loss(
    embeddings: Tensor, labels: Tensor, margins: Tensor, distance: str = "squared"
) -> Tensor:
    """Eq. 1 with every image as an anchor, its farthest positive and its nearest negative."""
    distances = measured(squared_distances(embeddings, embeddings), distance)
    same = labels[:, None] == labels
    far = distances.masked_fill(~same, 0).amax(1)
    near, negative = distances.masked_fill(same, torch.inf).min(1)
    return (far - near + margins[labels, labels[negative]]).relu().mean()


def mined_triplet_loss(
    embeddings: Tensor, labels: Tensor, margins: Tensor, found: Tensor, distance: str = "squared"
) -> Tensor:
    """Eq. 1 on the mined triplets alone, which lead the batch."""
    rows = 3 * len(found)
    anchor, positive, negative = embeddings[:rows].float().unflatten(0, (-1, 3)).unbind(1)
    far, near = (
        measured((anchor - each).square().sum(1), distance) for each in (positive, negative)
    )
    return ((far - near + margins[labels[0:rows:3], labels[2:rows:3]]).relu() * found).mean()
