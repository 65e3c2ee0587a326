"""DANN, or RevGrad (Ganin et al., 2016): features that a discriminator cannot tell apart."""

from collections.abc import Iterator

from mldan.methods.adversarial import Adversarial
from mldan.methods.base import Update
from mldan.methods.dann_settings import Settings
from mldan.train.clock import Clock
from mldan.train.feed import Feed


class DANN(Adversarial[Settings]):
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        if clock.phase == 0:
            yield self.source_update(feed)
        else:
            yield Update(self.adversarial_terms(self.pass_both(feed), clock))
