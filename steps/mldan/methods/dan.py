"""DAN (Long et al., 2015): the multi-kernel maximum mean discrepancy between the domains."""

from collections.abc import Iterator

from torch import Tensor, nn

from mldan.methods.base import Method, Update
from mldan.methods.dan_settings import Settings
from mldan.methods.kernels import five_gaussians
from mldan.models.layers import dense
from mldan.train.clock import Clock
from mldan.train.feed import Feed


def linear_mmd(features: Tensor) -> Tensor:
    """The linear-time estimate, from each row and the next. It may be negative."""
    kernel, size = five_gaussians(features), len(features) // 2
    (source, across), (_, target) = (half.split(size, 1) for half in kernel.split(size))
    return (source + target - across - across.T).roll(-1, 1).diagonal().mean()


class DAN(Method[Settings]):
    @staticmethod
    def build_neck(inputs: int, width: int) -> nn.Module:
        return dense(inputs, width, dropout=True)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        yield Update(
            passed.classification()
            | {"mmd": self.settings.mmd_weight * linear_mmd(passed.features)}
        )
