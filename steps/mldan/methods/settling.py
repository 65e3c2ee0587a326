"""How `consensus` gets from a source classifier's logits to the target's pseudo-labels."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.methods.consensus_settings import Settings
from mldan.methods.graph import AT_ONCE, Graph, purity, spread, target_graph

# Between these purities of the source, its clusters go from saying nothing of the classes to all.
IMPURE, PURE = 0.75, 0.82
REACH, SPREADING_STEPS = 1.0, 10
# Imagined images, so that a small class's share, offset and prototype are not taken at face value.
PRIOR_IMAGES, PROTOTYPE_PRIOR = 5, 35
# A class with less than this of an equal share may be absent.
RARE = 0.2
# The prior variance of a correction by given labels, nearby and over the whole target, and the
# cosine distance over which it fades. Without clusters to carry a label, it must reach further.
NEARBY, EVERYWHERE, NEAR = 30.0, (4.0, 0.5), (0.6, 0.3)
NEWTON_STEPS, MOST_CORRECTING, ENOUGH_TO_CENTRE = 100, 2000, 10


class Given(NamedTuple):
    """The target rows whose labels the user handed over for training."""

    rows: Tensor
    labels: Tensor


def cluster_trust(purity: float) -> float:
    return min(1.0, max(0.0, (purity - IMPURE) / (PURE - IMPURE)))


class Surroundings(NamedTuple):
    """The target as the backbone sees it, beside the source."""

    target: Tensor
    graph: Graph
    # Each target row's cosine to the nearest source row of each class.
    likeness: Tensor
    purity: float

    @classmethod
    def of(
        cls, source: Tensor, labels: Tensor, target: Tensor, classes: int, neighbours: int
    ) -> "Surroundings":
        def likeness(rows: Tensor) -> Tensor:
            places = labels.expand(len(rows), -1)
            return rows.new_zeros(len(rows), classes).scatter_reduce(
                1, places, rows @ source.T, "amax"
            )

        graph, parts = target_graph(source, target, neighbours, REACH), target.split(AT_ONCE)
        return cls(target, graph, torch.cat(list(map(likeness, parts))), purity(source, labels))


def settle(logits: Tensor, surroundings: Surroundings, given: Given, settings: Settings) -> Tensor:
    """New logits. With no shift, or classes that do not follow the clusters, they stay the same."""
    target, graph, likeness, pure = surroundings
    shift, classes = graph.shift.item(), logits.shape[1]
    trust = shift * cluster_trust(pure)
    logits = logits + trust * settings.likeness_pull * likeness
    start = (logits - logits.mean(1, keepdim=True)) / settings.temperature
    # Centring assumes equal shares. It is a start from which enough labels can correct.
    start = start - (shift - trust) * min(1, len(given.rows) / ENOUGH_TO_CENTRE) * start.mean(0)
    weights, correction = (
        trust * settings.link_strength * graph.weights,
        _Correction(target, given, cluster_trust(pure)),
    )
    current = start
    for _ in range(settings.rounds):
        own = correction(current).softmax(1)
        own[given.rows] = F.one_hot(given.labels, classes).to(own)
        agreed = spread(own, graph.nearest, weights, SPREADING_STEPS if trust else 0)
        evened = trust * settings.late_balance * _surplus(agreed.sum(0), settings)
        settled = agreed.clamp(min=1e-9).log() - evened
        members = (settings.sharpness * settled).softmax(1)
        current = start + trust * _evidence(start, target, members, settings)
    return correction(settled + settings.loyalty * start)


def _evidence(start: Tensor, target: Tensor, members: Tensor, settings: Settings) -> Tensor:
    """What the target's present grouping into classes adds to each logit."""
    counts, others = members.sum(0), 1 - members
    # Measured on the images of other classes, a class's offset does not depend on its share.
    offset = (start * others).sum(0) / (others.sum(0) + PRIOR_IMAGES)
    prototypes = F.normalize(members.T @ target + PROTOTYPE_PRIOR * target.mean(0))
    share = (counts + 0.1) / (counts + 0.1).mean()
    return (
        settings.prototype_pull * target @ prototypes.T
        - settings.offset_removal * offset
        - settings.balance * _surplus(counts, settings)
        + settings.absence * (share / (share + RARE)).log()
    )


def _surplus(counts: Tensor, settings: Settings) -> Tensor:
    shares = (counts + 0.1) / (counts + 0.1).sum()
    evenness = torch.special.entr(shares).sum().exp() / len(shares)
    return evenness**settings.evenness_power * (counts + PRIOR_IMAGES).log()


def nearness(rows: Tensor, chosen: Tensor, fade: float) -> Tensor:
    """From 0 to 1, of each row to each chosen one, apart from what all rows have in common."""
    centred = F.normalize(rows - rows.mean(0))
    return (centred @ centred[chosen].T).sub_(1).div_(fade).exp_()


class _Correction:
    """The likeliest smooth change of the logits, given the labels: a Gaussian process's mode."""

    def __init__(self, target: Tensor, given: Given, clustered: float) -> None:
        self.rows, self.labels = (each[:MOST_CORRECTING] for each in given)
        everywhere, near = (a + clustered * (b - a) for a, b in (EVERYWHERE, NEAR))
        self.kernel = everywhere + NEARBY * nearness(target, self.rows, near)
        among = self.kernel[self.rows]
        # A half bounds the softmax's curvature, so every step improves.
        self.inverse = torch.linalg.inv(torch.eye(len(among)).to(among) + among / 2)

    def __call__(self, logits: Tensor) -> Tensor:
        wanted = F.one_hot(self.labels, logits.shape[1]).to(logits)
        among, pull = self.kernel[self.rows], torch.zeros_like(wanted)
        for _ in range(NEWTON_STEPS if len(wanted) else 0):
            pull += self.inverse @ (wanted - (logits[self.rows] + among @ pull).softmax(1) - pull)
        return logits + self.kernel @ pull
