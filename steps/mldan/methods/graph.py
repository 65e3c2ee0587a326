"""The graph of each target image's nearest others, over which predictions are spread."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.models.network import Network
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.inputs import Images, Inputs
from mldan.train.predict import encoded, evaluating

# No image is compared with more than this many of a domain, so the search is linear in time.
MOST_COMPARED = 6000
# Similarities are worked out for this many rows at a time.
AT_ONCE = 256
# A link fades by e over this share of its image's mean distance to its neighbours.
FADE = 0.33
# A link has half its weight at its reach, a share of the distance to the source, and fades so.
STEEPNESS = 6
ONE_WAY_WEIGHT = 0.1

VOTERS = 5


class Graph(NamedTuple):
    nearest: Tensor
    weights: Tensor
    shift: Tensor


def target_graph(source: Tensor, target: Tensor, count: int, reach: float) -> Graph:
    """Rows have unit length. A large target is split at random into parts with a graph each."""
    everyone = torch.randperm(len(target)).to(target.device)
    nearest, weights = everyone.new_zeros(len(target), count), target.new_zeros(len(target), count)
    to_source = target.new_zeros(len(target))
    for part in everyone.tensor_split(math.ceil(len(target) / MOST_COMPARED)):
        to_source[part] = distance_to_source(target[part], source)
        others, trust = links(target[part], to_source[part], count, reach)
        nearest[part, : others.shape[1]], weights[part, : others.shape[1]] = part[others], trust
    return Graph(nearest, weights, shift(to_source, source))


def both_domains(network: Network, feed: Feed, compute: Compute) -> tuple[Tensor, Tensor, Tensor]:
    """The directions of a sample of the source, its labels, and the whole target's directions."""
    sample = torch.randperm(len(feed.source))[:MOST_COMPARED]
    source = directions(network, feed.source, sample, compute)
    target = directions(network, feed.target, torch.arange(len(feed.target)), compute)
    return source, feed.labels[sample.to(feed.labels.device)], target


def most_alike(rows: Tensor, count: int, others: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The cosines and places of each row's nearest `others`, or of its nearest other rows."""
    found = []
    for start in range(0, len(rows), AT_ONCE):
        cosines = rows[start : start + AT_ONCE] @ (rows if others is None else others).T
        if others is None:
            cosines.diagonal(start).fill_(-2)
        found.append(cosines.topk(count))
    return torch.cat([each.values for each in found]), torch.cat([each.indices for each in found])


def purity(source: Tensor, labels: Tensor) -> float:
    """1 if each class's images have neighbours of their own class, and 0 if only by chance."""
    classes, labels = labels.unique(return_inverse=True)
    counts = labels.bincount()
    voters = min(VOTERS, len(source) - 1)
    _, nearest = most_alike(source, voters)
    # A small class cannot fill every place.
    places = torch.arange(voters, device=labels.device) < counts[labels, None] - 1
    alike = ((labels[nearest] == labels[:, None]) & places).sum(1) / places.sum(1).clamp(min=1)
    by_class = (labels.bincount(alike) / counts)[counts > 1]
    chance = 1 / max(2, len(classes))
    return (by_class.mean().item() - chance) / (1 - chance) if len(by_class) else 0.0


def distance_to_source(rows: Tensor, source: Tensor) -> Tensor:
    """The cosine distance from each row to the nearest source row. Rows have unit length."""
    return (1 - most_alike(rows, 1, source)[0][:, 0]).clamp(min=1e-6)


def shift(to_source: Tensor, source: Tensor) -> Tensor:
    """0 if target rows lie as near the source as its own rows do, and 1 if all lie further."""
    within = 1 - most_alike(source, 1)[0][:, 0]
    further = torch.searchsorted(within.sort().values, to_source) / len(within)
    return (2 * further.mean() - 1).clamp(min=0)


def links(target: Tensor, to_source: Tensor, count: int, reach: float) -> tuple[Tensor, Tensor]:
    """Each target row's nearest others, and how far each is trusted.

    A neighbour counts only if it is closer than the nearest labelled image. So the graph falls
    silent where it would mislead: in a small target, and around images of a rare class. Only
    ratios of distances are used, because their scale differs between backbones and data.
    """
    similarity, nearest = most_alike(target, min(count, len(target) - 1))
    distance = (1 - similarity).clamp(min=1e-6)
    mutual = (nearest[nearest] == torch.arange(len(target)).to(nearest)[:, None, None]).any(2)
    weights = (
        torch.exp((distance[:, :1] - distance) / (FADE * distance.mean(1, keepdim=True)))
        / (1 + (distance / (reach * to_source[:, None])) ** STEEPNESS)
        * torch.where(mutual, 1.0, ONE_WAY_WEIGHT)
    )
    return nearest, weights


def spread(predictions: Tensor, nearest: Tensor, weights: Tensor, steps: int) -> Tensor:
    """Repeated means of each row's own prediction and its neighbours'. Links work both ways."""
    rows = torch.arange(len(nearest)).to(nearest).repeat_interleave(nearest.shape[1])
    ends, order = torch.cat([rows, nearest.flatten()]).sort(stable=True)
    others, halves = (
        torch.cat([nearest.flatten(), rows])[order],
        weights.flatten().repeat(2)[order] / 2,
    )
    starts = torch.searchsorted(ends, torch.arange(len(nearest)).to(ends))

    def from_neighbours(values: Tensor) -> Tensor:
        return F.embedding_bag(others, values, starts, mode="sum", per_sample_weights=halves)

    current, degree = predictions, from_neighbours(torch.ones_like(predictions[:, :1]))
    for _ in range(steps):
        current = (predictions + from_neighbours(current)) / (1 + degree)
    return current


def directions(network: Network, inputs: Inputs, indices: Tensor, compute: Compute) -> Tensor:
    """The backbone's features at unit length. Frozen ones are the inputs themselves."""
    if not isinstance(inputs, Images):
        return F.normalize(inputs.plain(indices))
    with evaluating(network):
        batches = inputs.batches(indices)
        return F.normalize(torch.cat([encoded(network, batch, compute) for batch in batches]))
