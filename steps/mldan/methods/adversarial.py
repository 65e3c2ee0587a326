"""What DANN, CDAN and ILA-DA share."""

from torch import Tensor, nn

from mldan.methods.base import Method, Passed
from mldan.methods.dann_settings import Settings
from mldan.methods.losses import conditioned, domain_loss
from mldan.models.layers import discriminator, initialised, reverse_gradient
from mldan.train.clock import Clock
from mldan.train.feed import Feed


def adversary(inputs: int, settings: Settings) -> nn.Module:
    layers = discriminator(inputs, settings.hidden, norm=settings.adversary == "batch-norm")
    if settings.adversary == "normal-dropout":
        for layer, std in zip(layers.children(), (0.01, 0.01, 0.3), strict=True):
            initialised(layer, std)
    return layers


class Adversarial[S: Settings](Method[S]):
    """A discriminator behind gradient reversal. It sees the feature or, as in CDAN, its outer
    product with the prediction."""

    is_conditioned = False

    def build_heads(self, feed: Feed) -> None:
        inputs = self.width * (feed.classes if self.is_conditioned else 1)
        self.discriminator = adversary(inputs, self.settings)

    def domain_term(self, domain_logits: Tensor, class_logits: Tensor) -> Tensor:
        return domain_loss(domain_logits)

    def adversarial_terms(self, passed: Passed, clock: Clock) -> dict[str, Tensor]:
        seen = reverse_gradient(passed.features, clock.ramp())
        seen = conditioned(seen, passed.logits) if self.is_conditioned else seen
        # One call for both domains: its batch norm would otherwise hide the shift.
        domain = self.domain_term(self.discriminator(seen), passed.logits)
        return passed.classification() | {"domain": self.settings.domain_weight * domain}
