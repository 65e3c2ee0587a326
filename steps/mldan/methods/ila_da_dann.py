"""ILA-DA (Sharma et al., 2021) on DANN: draw together both domains' images of a class."""

from collections.abc import Iterator

from torch import nn

from mldan.methods.adversarial import Adversarial
from mldan.methods.affinity import affinities, multi_sample_contrast, similarities
from mldan.methods.base import Update
from mldan.methods.ila_da_dann_settings import Settings
from mldan.models.layers import dense, initialised
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.feed import Feed


class ILADANN(Adversarial[Settings]):
    """Three phases: the source alone, then the adversary too, then the contrastive loss too."""

    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        neck = dense(encoder.width, settings.bottleneck, dropout=True)
        head = nn.Linear(settings.bottleneck or encoder.width, classes)
        return Network(encoder, initialised(neck, std=0.005, bias=0.1), initialised(head, std=0.01))

    @classmethod
    def per_class(cls, settings: Settings) -> int:
        return settings.per_class

    def phase(self, step: int) -> int:
        delay = int(self.settings.contrast_delay * self.settings.steps)
        return super().phase(step) + super().phase(step - delay)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings = self.settings
        if clock.phase == 0:
            yield self.source_update(feed)
            return
        passed = self.pass_both(feed)
        terms = self.adversarial_terms(passed, clock)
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
