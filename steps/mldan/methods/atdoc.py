"""ATDOC (Liang et al., 2021): each target image is labelled by its remembered neighbours."""

from collections.abc import Iterator

from torch import Tensor, nn
from torch.nn import functional as F

from mldan.methods.atdoc_settings import Settings
from mldan.methods.base import Method, Update
from mldan.methods.losses import classification
from mldan.methods.memory import Memory
from mldan.models.layers import dense
from mldan.train.clock import Clock
from mldan.train.feed import Feed
from mldan.train.predict import evaluating


def sharpened(logits: Tensor) -> Tensor:
    """Squared predictions, scaled so that every class has the same total in the batch."""
    return (2 * logits.float().log_softmax(1)).softmax(0)


def voted_loss(logits: Tensor, votes: Tensor) -> Tensor:
    """Cross-entropy on each row's most voted class, weighted by that class's votes."""
    weights, labels = votes.max(1)
    losses = F.cross_entropy(logits.float(), labels, reduction="none")
    return (weights * losses).sum() / weights.sum().clamp(min=1e-12)


class ATDOC(Method[Settings]):
    @staticmethod
    def build_neck(inputs: int, width: int) -> nn.Module:
        return dense(inputs, width, relu=False)

    def build_heads(self, feed: Feed) -> None:
        self.memory = Memory(len(feed.target), self.width, feed.classes)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, network, indices = self.settings, self.network, feed.target_indices()
        (source, labels), target = feed.source_batch(), feed.target_batch()
        features = self.both(network.features, source, target)
        on_source, on_target = network.head(features).chunk(2)
        votes = self.memory.votes(indices, features[len(source) :], settings.neighbours)
        weight = settings.pseudo_label_weight * (clock.step[0] + 1) / settings.steps
        yield Update(
            {
                "classification": classification(on_source, labels, settings.smoothing),
                "pseudo_labels": weight * voted_loss(on_target, votes),
            }
        )
        with evaluating(network):
            features = network.features(target)
            self.memory.remember(indices, features, sharpened(network.head(features)))
