"""BNM (Cui et al., 2020): sure and varied predictions on the target, by their nuclear norm."""

from collections.abc import Iterator

import torch
from torch import Tensor

from mldan.methods.base import Method, Update
from mldan.methods.bnm_settings import Settings
from mldan.methods.losses import in_fp32
from mldan.train.clock import Clock
from mldan.train.feed import Feed

# Enough for singular values down to 1e-4 of the matrix's norm. An SVD would make a GPU wait.
NEWTON_SCHULZ_STEPS = 28


@in_fp32
def mean_singular_value(matrix: Tensor) -> Tensor:
    """For U S V', the sum of S is the inner product with U V', which is also its gradient."""
    tall = matrix if len(matrix) >= matrix.shape[1] else matrix.T
    polar = tall.detach() / tall.detach().norm()
    for _ in range(NEWTON_SCHULZ_STEPS):
        polar = torch.addmm(polar, polar, polar.T @ polar, beta=1.5, alpha=-0.5)
    return (polar * tall).sum() / tall.shape[1]


class BNM(Method[Settings]):
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        nuclear = mean_singular_value(passed.target_logits.softmax(1))
        yield Update(passed.classification() | {"nuclear": -self.settings.nuclear_weight * nuclear})
