"""BSP (Chen et al., 2019): DANN, with a penalty on the features' largest singular value."""

from collections.abc import Iterator

import torch
from torch import Tensor

from mldan.methods.adversarial import Adversarial
from mldan.methods.base import Update
from mldan.methods.bsp_settings import Settings
from mldan.methods.losses import in_fp32
from mldan.train.clock import Clock
from mldan.train.feed import Feed

# As good as 1,024 steps of power iteration. An SVD would make a GPU wait.
SQUARINGS = 10


@in_fp32
def spectral_penalty(features: Tensor) -> Tensor:
    """The square of each domain's largest singular value, summed."""
    domains = features.unflatten(0, (2, -1))
    gram = domains @ domains.mT
    # The Gram matrix's powers tend to the projection onto its first eigenvector.
    projection = gram.detach()
    for _ in range(SQUARINGS):
        unit = projection / torch.linalg.matrix_norm(projection, keepdim=True).clamp(min=1e-12)
        projection = unit @ unit
    return (projection * gram).sum()


class BSP(Adversarial[Settings]):
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        if clock.phase == 0:
            yield self.source_update(feed)
            return
        passed = self.pass_both(feed)
        penalty = self.settings.spectral_weight * spectral_penalty(passed.features)
        yield Update(self.adversarial_terms(passed, clock) | {"spectral": penalty})
