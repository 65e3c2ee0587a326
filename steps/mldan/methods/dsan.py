"""DSAN (Zhu et al., 2020): the maximum mean discrepancy within each class."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from mldan.methods.base import Method, Update
from mldan.methods.dsan_settings import Settings
from mldan.methods.kernels import five_gaussians
from mldan.methods.losses import in_fp32
from mldan.models.layers import dense
from mldan.train.clock import Clock
from mldan.train.feed import Feed


@in_fp32
def local_mmd(features: Tensor, labels: Tensor, target_logits: Tensor) -> Tensor:
    """The mean over the classes in both batches. A target row belongs to each by its softmax."""
    classes = torch.arange(target_logits.shape[1], device=labels.device)
    source, target = labels[:, None] == classes, target_logits.detach().softmax(1)
    shared = source.any(0) & (target.argmax(1, keepdim=True) == classes).any(0)
    signed = shared * torch.cat(
        [source / source.sum(0).clamp(min=1), -target / target.sum(0).clamp(min=1e-12)]
    )
    return (five_gaussians(features) * (signed @ signed.T)).sum() / shared.sum().clamp(min=1)


class DSAN(Method[Settings]):
    @staticmethod
    def build_neck(inputs: int, width: int) -> nn.Module:
        return dense(inputs, width, relu=False)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        passed = self.pass_both(feed)
        mmd = local_mmd(passed.features, passed.labels, passed.target_logits)
        weight = self.settings.mmd_weight * clock.ramp()
        yield Update(passed.classification() | {"mmd": weight * mmd})
