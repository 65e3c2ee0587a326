"""The kernel that DAN and JAN share."""

import torch
from torch import Tensor

from mldan.methods.losses import squared_distances


def five_gaussians(features: Tensor) -> Tensor:
    """The sum of Gaussian kernels, at 1/8 to 2 times the mean squared distance, for all pairs."""
    distances = squared_distances(features, features)
    scale = distances.detach().mean().clamp(min=1e-12)
    ratios = 2.0 ** torch.arange(-3, 2, device=features.device).view(-1, 1, 1)
    return torch.exp(-distances / (2 * ratios * scale)).sum(0)
