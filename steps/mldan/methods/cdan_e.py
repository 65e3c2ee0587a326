"""CDAN+E (Long et al., 2018): CDAN, in which the surely predicted images count most."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.methods.base import Update
from mldan.methods.cdan import CDAN
from mldan.methods.losses import conditioned, entropy
from mldan.models.layers import reverse_gradient
from mldan.train.clock import Clock
from mldan.train.feed import Feed


def weighted_domain_loss(domain_logits: Tensor, class_logits: Tensor) -> Tensor:
    """`domain_loss`, with each row weighted by 1 + exp(-entropy) of its detached prediction."""
    source, target = domain_logits.float().flatten().chunk(2)
    weights = 1 + torch.exp(-entropy(class_logits.detach()))
    return (weights * F.softplus(torch.cat([-source, target]))).sum() / weights.sum()


class CDANE(CDAN):
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        seen = conditioned(reverse_gradient(passed.features, clock.ramp()), passed.logits)
        domain = weighted_domain_loss(self.discriminator(seen), passed.logits)
        yield Update(passed.classification() | {"domain": self.settings.domain_weight * domain})
