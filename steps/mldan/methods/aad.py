"""AaD (Yang et al., 2022): without the source, predict as the neighbours do, and unlike others."""

from collections.abc import Iterator

from torch import Tensor

from mldan.methods import shot_settings
from mldan.methods.aad_settings import Settings
from mldan.methods.base import Method, Update
from mldan.methods.memory import Memory
from mldan.methods.shot import SHOT
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.predict import predict


def crowding(predictions: Tensor) -> Tensor:
    """The mean inner product of two rows, in units of what chance gives for equal classes."""
    rows, classes = predictions.shape
    products = predictions.sum(0).square().sum() - predictions.square().sum()
    return products * classes / (rows * (rows - 1))


class AaD(Method[Settings]):
    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        as_wide = shot_settings.Settings(bottleneck=settings.bottleneck)
        return SHOT.build_network(encoder, classes, as_wide)

    def build_heads(self, feed: Feed) -> None:
        self.memory = Memory(len(feed.target), self.width, feed.classes)

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        if step == self.source_steps(self.settings):
            features, logits = predict(self.network, feed.target, compute)
            self.memory.fill(features, logits.softmax(1))

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, start = self.settings, self.source_steps(self.settings)
        if clock.phase == 0:
            yield self.source_update(feed, settings.smoothing)
            return
        indices, features = feed.target_indices(), self.network.features(feed.target_batch())
        predictions = self.network.head(features).float().softmax(1)
        self.memory.remember(indices, features, predictions)
        votes = self.memory.votes(indices, features, settings.neighbours)
        progress = (clock.step[0] - start) / (settings.steps - start)
        fading = (1 + 10 * progress) ** -settings.dispersion_decay
        yield Update(
            {
                "attraction": -settings.attraction_weight * (predictions * votes).sum(1).mean(),
                "dispersion": settings.dispersion_weight * fading * crowding(predictions),
            }
        )
