"""DANN, or RevGrad (Ganin et al., 2016): features that a discriminator cannot tell apart."""

from collections.abc import Iterator

from torch import Tensor

from mldan.methods.base import Method, Update
from mldan.methods.dann_settings import Settings
from mldan.methods.losses import (
    classification,
    domain_loss,
)
from mldan.models.layers import discriminator, reverse_gradient
from mldan.train.clock import Clock
from mldan.train.feed import Feed


class DANN(Method[Settings]):
    def build_heads(self, feed: Feed) -> None:
        self.discriminator = discriminator(self.width, self.settings.hidden, norm=True)

    def domain_term(self, features: Tensor, logits: Tensor) -> Tensor:
        # One call for both domains: its batch norm would otherwise hide the shift.
        return domain_loss(self.discriminator(features))

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        domain = self.domain_term(reverse_gradient(passed.features, clock.ramp()), passed.logits)
        yield Update(
            {
                "classification": classification(passed.source_logits, passed.labels),
                "domain": self.settings.domain_weight * domain,
            }
        )
