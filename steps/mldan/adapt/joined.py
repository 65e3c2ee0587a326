"""Stronger features from more passes: several backbones side by side, and mirrored images."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.models.network import Encoder

# The mean and the deviation that a backbone's inputs are normalised with.
Normal = tuple[Sequence[float], Sequence[float]]


class Joined(nn.Module):
    """Takes images as the first backbone does. Each one's features get the same length."""

    normals: Tensor

    def __init__(self, parts: Sequence[Encoder], normals: Sequence[Normal]) -> None:
        super().__init__()
        self.parts = nn.ModuleList(parts)
        self.register_buffer("normals", torch.tensor(normals))

    def forward(self, images: Tensor) -> Tensor:
        normals = self.normals[..., None, None]
        plain = images * normals[0, 1] + normals[0, 0]
        each = [part((plain - normals[n, 0]) / normals[n, 1]) for n, part in enumerate(self.parts)]
        return torch.cat([F.normalize(rows.float()) for rows in each], 1) * each[0].shape[1] ** 0.5


class Mirrored(nn.Module):
    def __init__(self, inner: Encoder) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, images: Tensor) -> Tensor:
        return (self.inner(images) + self.inner(images.flip(3))) / 2
