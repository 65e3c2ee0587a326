"""Neighbours (our own): self-training on predictions spread over the target's neighbour graph.

It never matches the two domains' distributions, so the target may be imbalanced or lack classes.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from mldan.methods.base import Method, Update
from mldan.methods.graph import both_domains, spread, target_graph
from mldan.methods.losses import classification
from mldan.methods.neighbours_settings import Settings
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.predict import predict

REACH = 0.85
# Added to each class's count, so that a small target's chance shares are not corrected.
PRIOR_IMAGES = 5


def rebalanced(predictions: Tensor, balance: float, sharpness: float) -> Tensor:
    """Favour the classes that are predicted least, then each row's likeliest."""
    counts = predictions.sum(0) + PRIOR_IMAGES
    return (sharpness * (predictions.clamp(min=1e-12).log() - balance * counts.log())).softmax(1)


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
            source, _, target = both_domains(self.network, feed, compute)
            graph = target_graph(source, target, settings.neighbours, REACH)
            for kept, found in zip(
                (self.nearest, self.link_weights, self.shift), graph, strict=True
            ):
                kept.copy_(found)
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
