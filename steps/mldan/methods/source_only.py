"""The baseline: no adaptation. The target never passes through the network in training."""

from collections.abc import Iterator

from torch import Tensor

from mldan.methods.base import Method, Update
from mldan.methods.probe import class_weights, probe_network, probe_update, standardise
from mldan.methods.source_only_settings import Settings
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed


class SourceOnly(Method[Settings]):
    weights: Tensor

    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        if settings.probe:
            return probe_network(encoder, classes)
        return super().build_network(encoder, classes, settings)

    def build_heads(self, feed: Feed) -> None:
        self.register_buffer("weights", class_weights(feed), persistent=False)

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        if self.settings.probe and step == 0:
            standardise(self.network, feed, compute)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        if self.settings.probe:
            yield probe_update(self.network, feed, self.weights)
        else:
            yield self.source_update(feed)
