"""Consensus (our own): logistic regression, then what the target's clusters agree on.

It never matches the domains' distributions or forces equal shares, so the target may be skewed or
have few of the classes.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.methods.base import Method, Update
from mldan.methods.consensus_settings import Settings
from mldan.methods.graph import both_domains
from mldan.methods.losses import classification
from mldan.methods.probe import balanced, class_weights, probe_network, probe_update, standardise
from mldan.methods.settling import Given, Surroundings, settle
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.predict import predict


class Consensus(Method[Settings]):
    takes_given_labels = True
    weights: Tensor
    pseudo_labels: Tensor
    measured: Tensor

    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        return probe_network(encoder, classes)

    def build_heads(self, feed: Feed) -> None:
        self.register_buffer("weights", class_weights(feed), persistent=False)
        self.register_buffer("pseudo_labels", torch.zeros(len(feed.target), feed.classes))
        self.register_buffer("measured", torch.zeros(2))

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        settings = self.settings
        if step == 0:
            standardise(self.network, feed, compute)
        if step == self.source_steps(settings):
            domains = both_domains(self.network, feed, compute)
            around = Surroundings.of(*domains, feed.classes, settings.neighbours)
            rows = (feed.given >= 0).nonzero()[:, 0]
            given = Given(rows, feed.given[rows])
            settled = settle(
                predict(self.network, feed.target, compute).logits, around, given, settings
            )
            self.pseudo_labels.copy_((settings.sharpness * settled).softmax(1))
            self.pseudo_labels[rows] = F.one_hot(given.labels, feed.classes).float()
            self.measured.copy_(torch.tensor([around.graph.shift.item(), around.purity]))

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        if clock.phase == 0:
            yield probe_update(self.network, feed, self.weights)
            return
        passed, guesses = self.pass_both(feed), self.pseudo_labels[feed.target_indices()]
        guessed = self.settings.pseudo_label_weight * classification(passed.target_logits, guesses)
        known = balanced(passed.source_logits, passed.labels, self.weights)
        yield Update({"classification": known, "pseudo_labels": guessed})

    def trace(self) -> dict[str, Any]:
        shift, pure = self.measured.tolist()
        return {"shift": round(shift, 3), "purity": round(pure, 3)}
