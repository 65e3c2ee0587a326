"""Deep CORAL (Sun and Saenko, 2016): the same covariance in both domains."""

from collections.abc import Iterator

from torch import Tensor

from mldan.methods.base import Method, Update
from mldan.methods.coral_settings import Settings
from mldan.methods.losses import in_fp32
from mldan.train.clock import Clock
from mldan.train.feed import Feed


@in_fp32
def covariance_gap(rows: Tensor) -> Tensor:
    """A quarter of the mean squared difference between the two domains' covariance matrices."""
    domains = rows.unflatten(0, (2, -1))
    centred = domains - domains.mean(1, keepdim=True)
    source, target = centred.mT @ centred / (domains.shape[1] - 1)
    return (source - target).square().mean() / 4


class CORAL(Method[Settings]):
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed, weight = self.pass_both(feed), self.settings.covariance_weight * clock.ramp()
        gap = covariance_gap(passed.features)
        yield Update(passed.classification() | {"covariance": weight * gap})
