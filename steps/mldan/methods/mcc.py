"""MCC (Jin et al., 2020): less confusion between classes in the target's predictions."""

from collections.abc import Iterator

from torch import Tensor

from mldan.methods.base import Method, Update
from mldan.methods.losses import (
    in_fp32,
    sureness,
)
from mldan.methods.mcc_settings import Settings
from mldan.train.clock import Clock
from mldan.train.feed import Feed


@in_fp32
def class_confusion(logits: Tensor) -> Tensor:
    """The off-diagonal mass of the row-normalised confusion matrix, with sure rows weighted up."""
    predictions = logits.softmax(1)
    weights = sureness(logits)
    confusion = (predictions * weights[:, None]).T @ predictions
    return 1 - (confusion.diagonal() / confusion.sum(1).clamp(min=1e-12)).mean()


class MCC(Method[Settings]):
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        confusion = class_confusion(passed.target_logits / self.settings.temperature)
        yield Update(
            passed.classification() | {"confusion": self.settings.confusion_weight * confusion}
        )
