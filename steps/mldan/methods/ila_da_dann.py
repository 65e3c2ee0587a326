"""ILA-DA (Sharma et al., 2021) on DANN: draw together both domains' images of a class."""

from collections.abc import Iterator

from torch import Tensor, nn

from mldan.methods.affinity import affinities, multi_sample_contrast, similarities
from mldan.methods.base import Method, Update
from mldan.methods.ila_da_dann_settings import Settings
from mldan.methods.losses import (
    classification,
    domain_loss,
)
from mldan.models.layers import dense, discriminator, initialised, reverse_gradient
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.feed import Feed


class ILADANN(Method[Settings]):
    """Three phases: the source alone, then the adversary too, then the contrastive loss too."""

    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        neck = dense(encoder.width, settings.bottleneck, dropout=True)
        head = nn.Linear(settings.bottleneck or encoder.width, classes)
        return Network(encoder, initialised(neck, std=0.005, bias=0.1), initialised(head, std=0.01))

    def build_heads(self, feed: Feed) -> None:
        self.discriminator = discriminator(self.width, self.settings.hidden, norm=False)

    @classmethod
    def source_steps(cls, settings: Settings) -> int:
        return int(settings.source_share * settings.steps)

    @classmethod
    def per_class(cls, settings: Settings) -> int:
        return settings.per_class

    def phase(self, step: int) -> int:
        delay = int(self.settings.contrast_delay * self.settings.steps)
        return super().phase(step) + super().phase(step - delay)

    def domain_term(self, features: Tensor, logits: Tensor) -> Tensor:
        return domain_loss(self.discriminator(features))

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings = self.settings
        if clock.phase == 0:
            source, labels = feed.source_batch()
            yield Update({"classification": classification(self.network(source), labels)})
            return
        passed = self.pass_both(feed)
        domain = self.domain_term(reverse_gradient(passed.features, clock.ramp()), passed.logits)
        terms = {
            "classification": classification(passed.source_logits, passed.labels),
            "domain": settings.domain_weight * domain,
        }
        if clock.phase == 2:
            similarity = similarities(*passed.features.chunk(2))
            affinity = affinities(
                similarity,
                passed.labels,
                settings.neighbours,
                settings.per_class,
                settings.kept_share,
            )
            terms["contrast"] = settings.contrast_weight * multi_sample_contrast(
                similarity, affinity
            )
        yield Update(terms)
