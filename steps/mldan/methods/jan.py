"""JAN (Long et al., 2017): the discrepancy of features and predictions jointly."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from mldan.methods.base import Method, Update
from mldan.methods.jan_settings import Settings
from mldan.methods.kernels import five_gaussians
from mldan.methods.losses import (
    squared_distances,
)
from mldan.models.layers import dense
from mldan.train.clock import Clock
from mldan.train.feed import Feed

PREDICTION_SIGMA = 0.92


def joint_mmd(features: Tensor, predictions: Tensor) -> Tensor:
    """The quadratic estimate under a product kernel, leaving out each row's pair with itself."""
    on_predictions = torch.exp(
        -squared_distances(predictions, predictions) / (2 * PREDICTION_SIGMA**2)
    )
    kernel, size = five_gaussians(features) * on_predictions, len(features) // 2
    within = kernel[:size, :size].sum() + kernel[size:, size:].sum() - kernel.diagonal().sum()
    return within / (size * (size - 1)) - 2 * kernel[:size, size:].mean()


class JAN(Method[Settings]):
    @staticmethod
    def build_neck(inputs: int, width: int) -> nn.Module:
        return dense(inputs, width, norm=True, dropout=True)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        discrepancy = joint_mmd(passed.features, passed.logits.softmax(1))
        yield Update(passed.classification() | {"mmd": self.settings.mmd_weight * discrepancy})
