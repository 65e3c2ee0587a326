"""MADA (Pei et al., 2018): a discriminator for each class, fed in proportion to the prediction."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from mldan.methods.base import Method, Update
from mldan.methods.losses import (
    domain_loss,
)
from mldan.methods.mada_settings import Settings
from mldan.models.layers import Dropout, dense, reverse_gradient
from mldan.train.clock import Clock
from mldan.train.feed import Feed


class Discriminators(nn.Module):
    """Separate three-layer networks, run as batched products: (K, N, D) to (K, N, 1)."""

    def __init__(self, count: int, inputs: int, hidden: int) -> None:
        super().__init__()
        layers = ((inputs, hidden, 0.01), (hidden, hidden, 0.01), (hidden, 1, 0.3))
        self.weights = nn.ParameterList(std * torch.randn(count, i, o) for i, o, std in layers)
        self.biases = nn.ParameterList(torch.zeros(count, 1, o) for _, o, _ in layers)
        self.dropout = Dropout()

    def forward(self, rows: Tensor) -> Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                rows = self.dropout(rows.relu())
            rows = torch.baddbmm(bias, rows, weight)
        return rows


class MADA(Method[Settings]):
    @staticmethod
    def build_neck(inputs: int, width: int) -> nn.Module:
        return dense(inputs, width, relu=False)

    def build_heads(self, feed: Feed) -> None:
        self.discriminators = Discriminators(feed.classes, self.width, self.settings.hidden)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        features = reverse_gradient(passed.features, clock.ramp())
        shares = passed.logits.detach().softmax(1).T.to(features.dtype).contiguous()
        # The sum over discriminators, not their mean.
        domain = feed.classes * domain_loss(self.discriminators(shares[:, :, None] * features))
        yield Update(passed.classification() | {"domain": self.settings.domain_weight * domain})
