"""ILA-DA on CDAN: the discriminator is conditioned on the prediction."""

from torch import Tensor

from mldan.methods.ila_da_dann import ILADANN
from mldan.methods.losses import conditioned, domain_loss
from mldan.models.layers import discriminator
from mldan.train.feed import Feed


class ILACDAN(ILADANN):
    def build_heads(self, feed: Feed) -> None:
        self.discriminator = discriminator(
            self.width * feed.classes, self.settings.hidden, norm=False
        )

    def domain_term(self, features: Tensor, logits: Tensor) -> Tensor:
        return domain_loss(self.discriminator(conditioned(features, logits)))
