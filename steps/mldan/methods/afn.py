"""AFN (Xu et al., 2019): ever longer features in both domains, since short ones transfer badly."""

import math
from collections.abc import Iterator

from torch import Tensor, nn

from mldan.methods.afn_settings import Settings
from mldan.methods.base import Method, Update
from mldan.methods.losses import entropy
from mldan.models.layers import Dropout, dense, initialised
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.feed import Feed


def norm_shortfall(features: Tensor) -> Tensor:
    """Asks each row to be longer by 1, in each domain. It is always 2: only its gradient counts."""
    lengths = features.float().norm(dim=1)
    return 2 * (lengths - lengths.detach() - 1).square().mean()


class LengthKeepingDropout(Dropout):
    """Keeps the expected squared length, where the usual dropout keeps the expected value."""

    def forward(self, values: Tensor) -> Tensor:
        return super().forward(values) * math.sqrt(0.5) if self.training else values


class AFN(Method[Settings]):
    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        network = super().build_network(encoder, classes, settings)
        for part in (network.neck, network.head):
            initialised(part, std=0.01)
        return network

    @staticmethod
    def build_neck(inputs: int, width: int) -> nn.Module:
        return nn.Sequential(dense(inputs, width, norm=True), LengthKeepingDropout())

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, passed = self.settings, self.pass_both(feed)
        terms = {
            "norm": settings.norm_weight * norm_shortfall(passed.features),
            "entropy": settings.entropy_weight * entropy(passed.target_logits).mean(),
        }
        yield Update(passed.classification() | terms)
