"""MLA-DA (Yin et al., 2021): an adversary, plus triplets with wider margins for unsure classes."""

from collections.abc import Iterator

from torch import Tensor, nn

from mldan.methods.base import Method, Update
from mldan.methods.losses import classification, domain_loss, entropy
from mldan.methods.mla_da_settings import Settings
from mldan.methods.triplets import batch_triplet_loss
from mldan.models.layers import discriminator, reverse_gradient, two_layers
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.feed import Feed


def class_margins(target_logits: Tensor, base: float) -> Tensor:
    """A row widens its predicted class's margin by its second probability, times the classes."""
    classes = target_logits.shape[1]
    best, predicted = target_logits.detach().float().softmax(1).topk(2)
    return best.new_full((classes,), base).index_add(0, predicted[:, 0], classes * best[:, 1])


def triplet_loss(embeddings: Tensor, labels: Tensor, margins: Tensor) -> Tensor:
    """Batch-hard, on plain distances, under the margin of the anchor's class."""
    return batch_triplet_loss(
        embeddings, labels, margins[:, None].expand(-1, len(margins)), "plain"
    )


class MLADA(Method[Settings]):
    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        classifier = two_layers(encoder.width, settings.head_width, classes, dropout=True)
        return Network(encoder, nn.Identity(), classifier)

    def build_heads(self, feed: Feed) -> None:
        inputs, width = self.network.encoder.width, self.settings.head_width
        self.metric = two_layers(inputs, width, width, dropout=True)
        self.discriminator = discriminator(inputs, self.settings.hidden, norm=False)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, (inputs, labels) = self.settings, feed.source_batch()
        features = self.both(self.network.encoder, inputs, feed.target_batch())
        source, target = features.chunk(2)
        on_source, on_target = self.both(self.network.head, source, target).chunk(2)
        margins = class_margins(on_target, settings.base_margin)
        triplet = triplet_loss(self.metric(source), labels, margins)
        # The two domains' means are added.
        domain = 2 * domain_loss(self.discriminator(reverse_gradient(features, clock.ramp())))
        yield Update(
            {
                "classification": classification(on_source, labels),
                "triplet": settings.triplet_weight * triplet,
                "entropy": settings.entropy_weight * entropy(on_target).mean(),
                "domain": settings.domain_weight * domain,
            }
        )
