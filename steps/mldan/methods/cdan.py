"""CDAN (Long et al., 2018): DANN, with the discriminator conditioned on the prediction."""

from torch import Tensor

from mldan.methods.dann import DANN
from mldan.methods.losses import conditioned, domain_loss
from mldan.models.layers import discriminator
from mldan.train.feed import Feed


class CDAN(DANN):
    def build_heads(self, feed: Feed) -> None:
        self.discriminator = discriminator(
            self.width * feed.classes, self.settings.hidden, norm=True
        )

    def domain_term(self, features: Tensor, logits: Tensor) -> Tensor:
        return domain_loss(self.discriminator(conditioned(features, logits)))
