"""MDD (Zhang et al., 2019): a second head that agrees on the source and differs on the target."""

from collections.abc import Iterator

from torch import Tensor, nn

from mldan.methods.base import Method, Update
from mldan.methods.mdd_settings import Settings
from mldan.models.layers import dense, initialised, reverse_gradient
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.feed import Feed


def margin_disparity(logits: Tensor, auxiliary: Tensor, margin: float) -> Tensor:
    """Both domains are judged against the main head's choice, not against true labels."""
    log_q = auxiliary.float().log_softmax(1).gather(1, logits.argmax(1, keepdim=True))
    on_source, on_target = log_q.chunk(2)
    return -margin * on_source.mean() - (1 - on_target.exp() + 1e-6).clamp(max=1).log().mean()


def _head(inputs: int, hidden: int, classes: int) -> nn.Module:
    layers = nn.Sequential(dense(inputs, hidden, dropout=True), nn.Linear(hidden, classes))
    return initialised(layers, std=0.01)


class MDD(Method[Settings]):
    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        neck = dense(encoder.width, settings.bottleneck, norm=True, dropout=True)
        head = _head(settings.bottleneck or encoder.width, settings.hidden, classes)
        return Network(encoder, initialised(neck, std=0.005, bias=0.1), head)

    def build_heads(self, feed: Feed) -> None:
        self.auxiliary = _head(self.width, self.settings.hidden, feed.classes)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, passed = self.settings, self.pass_both(feed)
        auxiliary = self.auxiliary(
            reverse_gradient(passed.features, settings.reversal * clock.ramp())
        )
        disparity = margin_disparity(passed.logits, auxiliary, settings.disparity_margin)
        yield Update(passed.classification() | {"disparity": settings.disparity_weight * disparity})
