"""MCD (Saito et al., 2018): two heads learn to disagree on the target, the encoder to stop them."""

from collections.abc import Iterator
from typing import cast

import torch
from torch import Tensor, nn

from mldan.methods.base import Method, Update
from mldan.methods.losses import (
    classification,
)
from mldan.methods.mcd_settings import Settings
from mldan.models.layers import Dropout, dense
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.feed import Feed


def discrepancy(logits: Tensor) -> Tensor:
    """The mean absolute difference of two heads' predictions, given as (N, 2, K) logits."""
    first, second = logits.float().softmax(2).unbind(1)
    return (first - second).abs().mean()


def imbalance(logits: Tensor) -> Tensor:
    """Summed over both heads; least when the batch is spread evenly over the classes."""
    return -(logits.float().softmax(2).mean(0) + 1e-6).log().mean(1).sum()


class TwoHeads(nn.ModuleList):
    def each(self, features: Tensor) -> Tensor:
        return torch.stack([head(features) for head in self], 1)

    def forward(self, features: Tensor) -> Tensor:
        """Both heads' mean prediction: choosing the better one would take target labels."""
        return self.each(features).log_softmax(2).logsumexp(1)


class MCD(Method[Settings]):
    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        heads = TwoHeads(
            nn.Sequential(
                Dropout(),
                dense(encoder.width, settings.hidden, norm=True, dropout=True),
                dense(settings.hidden, settings.hidden, norm=True),
                nn.Linear(settings.hidden, classes),
            )
            for _ in range(2)
        )
        return Network(encoder, nn.Identity(), heads)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, encoder = self.settings, self.network.encoder
        heads = cast(TwoHeads, self.network.head)
        (source, labels), target = feed.source_batch(), feed.target_batch()

        def supervised(features: Tensor) -> tuple[dict[str, Tensor], Tensor]:
            on_source, on_target = self.both(heads.each, *features.chunk(2)).chunk(2)
            first, second = (classification(logits, labels) for logits in on_source.unbind(1))
            balance = settings.balance_weight * imbalance(on_target)
            return {"classification": first + second, "balance": balance}, on_target

        yield Update(supervised(self.both(encoder, source, target))[0])

        # Under separate statistics the source has no bearing on the target, so it is left behind.
        joint = settings.batch_norm == "joint"
        images = torch.cat([source, target]) if joint else target
        features = encoder(images)
        both = features if joint else torch.cat([encoder(source), features])
        terms, on_target = supervised(both.detach())
        terms["disagreement"] = -settings.discrepancy_weight * discrepancy(on_target)
        yield Update(terms)

        for update in range(settings.encoder_updates):
            # Only the heads moved since the last pass, so the first update reuses it.
            features = encoder(images) if update else features
            gap = discrepancy(heads.each(features)[-len(target) :])
            yield Update(
                {"discrepancy": settings.discrepancy_weight * gap}, list(encoder.parameters())
            )
