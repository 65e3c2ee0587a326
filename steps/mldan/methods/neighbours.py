"""Neighbours (our own): self-training on predictions spread over the target's neighbour graph.

It never matches the two domains' distributions, so the target may be imbalanced or lack classes.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.methods.base import Method, Update
from mldan.methods.losses import classification
from mldan.methods.neighbours_settings import Settings
from mldan.models.network import Network
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.inputs import Images, Inputs
from mldan.train.predict import encoded, evaluating, predict

# No image is compared with more than this many of a domain, so the search is linear in time.
MOST_COMPARED = 6000
# A link fades by e over this share of its image's mean distance to its neighbours.
FADE = 0.33
# A link has half its weight at this share of the distance to the source, and fades this steeply.
REACH, STEEPNESS = 0.85, 6
ONE_WAY_WEIGHT = 0.1
# Added to each class's count, so that a small target's chance shares are not corrected.
PRIOR_IMAGES = 5


def distance_to_source(rows: Tensor, source: Tensor) -> Tensor:
    """The cosine distance from each row to the nearest source row. Rows have unit length."""
    return (1 - (rows @ source.T).amax(1)).clamp(min=1e-6)


def shift(to_source: Tensor, source: Tensor) -> Tensor:
    """0 if target rows lie as near the source as its own rows do, and 1 if all lie further."""
    within = 1 - (source @ source.T).fill_diagonal_(-2).amax(1)
    further = torch.searchsorted(within.sort().values, to_source) / len(within)
    return (2 * further.mean() - 1).clamp(min=0)


def links(target: Tensor, to_source: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each target row's nearest others, and how far each is trusted.

    A neighbour counts only if it is closer than the nearest labelled image. So the graph falls
    silent where it would mislead: in a small target, and around images of a rare class. Only
    ratios of distances are used, because their scale differs between backbones and data.
    """
    similarity, nearest = (target @ target.T).fill_diagonal_(-2).topk(min(count, len(target) - 1))
    distance = (1 - similarity).clamp(min=1e-6)
    mutual = (nearest[nearest] == torch.arange(len(target)).to(nearest)[:, None, None]).any(2)
    weights = (
        torch.exp((distance[:, :1] - distance) / (FADE * distance.mean(1, keepdim=True)))
        / (1 + (distance / (REACH * to_source[:, None])) ** STEEPNESS)
        * torch.where(mutual, 1.0, ONE_WAY_WEIGHT)
    )
    return nearest, weights


def spread(predictions: Tensor, nearest: Tensor, weights: Tensor, steps: int) -> Tensor:
    """Repeated means of each row's own prediction and its neighbours'. Links work both ways."""

    def from_neighbours(values: Tensor) -> Tensor:
        total = torch.zeros_like(values)
        for others, weight in zip(nearest.T, weights.T[:, :, None] / 2, strict=True):
            total.addcmul_(weight, values[others]).index_add_(0, others, weight * values)
        return total

    current, degree = predictions, from_neighbours(torch.ones_like(predictions[:, :1]))
    for _ in range(steps):
        current = (predictions + from_neighbours(current)) / (1 + degree)
    return current


def rebalanced(predictions: Tensor, balance: float, sharpness: float) -> Tensor:
    """Favour the classes that are predicted least, then each row's likeliest."""
    counts = predictions.sum(0) + PRIOR_IMAGES
    return (sharpness * (predictions.clamp(min=1e-12).log() - balance * counts.log())).softmax(1)


def directions(network: Network, inputs: Inputs, indices: Tensor, compute: Compute) -> Tensor:
    """The backbone's features at unit length. Frozen ones are the inputs themselves."""
    if not isinstance(inputs, Images):
        return F.normalize(inputs.plain(indices))
    with evaluating(network):
        batches = inputs.batches(indices)
        return F.normalize(torch.cat([encoded(network, batch, compute) for batch in batches]))


class Neighbours(Method[Settings]):
    pseudo_labels: Tensor
    nearest: Tensor
    link_weights: Tensor
    shift: Tensor

    def build_heads(self, feed: Feed) -> None:
        shape = len(feed.target), self.settings.neighbours
        self.register_buffer("pseudo_labels", torch.zeros(len(feed.target), feed.classes))
        self.register_buffer("nearest", torch.zeros(shape, dtype=torch.long))
        self.register_buffer("link_weights", torch.zeros(shape))
        self.register_buffer("shift", torch.zeros(()))

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        settings, start = self.settings, self.source_steps(self.settings)
        if step == start:
            self._link(feed, compute)
        every = math.ceil((settings.steps - start) / settings.relabellings)
        if step >= start and (step - start) % every == 0:
            own = predict(self.network, feed.target, compute).logits.softmax(1)
            # Without a shift, the classifier knows better than the neighbours and the shares do.
            weights, balance = self.shift * self.link_weights, self.shift.item() * settings.balance
            agreed = spread(own, self.nearest, weights, settings.spreading_steps)
            self.pseudo_labels.copy_(rebalanced(agreed, balance, settings.sharpness))

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        smoothing, weight = self.settings.smoothing, self.settings.pseudo_label_weight
        if clock.phase == 0:
            yield self.source_update(feed, smoothing)
            return
        passed, guesses = self.pass_both(feed), self.pseudo_labels[feed.target_indices()]
        guessed = classification(passed.target_logits, guesses, smoothing)
        yield Update(passed.classification(smoothing) | {"pseudo_labels": weight * guessed})

    def trace(self) -> dict[str, Any]:
        return {"shift": round(self.shift.item(), 3)}

    def _link(self, feed: Feed, compute: Compute) -> None:
        """A large target is split at random into parts, each with a graph of its own."""
        sample = torch.randperm(len(feed.source))[:MOST_COMPARED]
        source = directions(self.network, feed.source, sample, compute)
        everyone = torch.randperm(len(feed.target)).to(self.nearest)
        to_source = source.new_zeros(len(everyone))
        for part in everyone.tensor_split(math.ceil(len(everyone) / MOST_COMPARED)):
            target = directions(self.network, feed.target, part, compute)
            to_source[part] = distance_to_source(target, source)
            nearest, weights = links(target, to_source[part], self.settings.neighbours)
            self.nearest[part, : nearest.shape[1]] = part[nearest]
            self.link_weights[part, : nearest.shape[1]] = weights
        self.shift.copy_(shift(to_source, source))
