"""ADDA (Tzeng et al., 2017): train on the source, then move a copy towards it on the target."""

import copy
from collections.abc import Iterator

import torch

from mldan.methods.adda_settings import Settings
from mldan.methods.adversarial import adversary
from mldan.methods.base import Method, Update
from mldan.methods.losses import (
    domain_loss,
)
from mldan.models.layers import reverse_gradient
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed


class ADDA(Method[Settings]):
    def build_heads(self, feed: Feed) -> None:
        self.source_network = copy.deepcopy(self.network).requires_grad_(False)
        self.discriminator = adversary(self.width, self.settings)

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        if step == self.source_steps(self.settings):
            self.source_network.load_state_dict(self.network.state_dict())

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        if clock.phase == 0:
            yield self.source_update(feed)
            return
        fixed = self.source_network.eval().features(feed.source_batch()[0])
        moving = self.network.features(feed.target_batch())
        moving = reverse_gradient(moving, self.settings.reversal * clock.ramp())
        domain = domain_loss(self.discriminator(torch.cat([fixed, moving])))
        yield Update({"domain": self.settings.domain_weight * domain})
