"""The small layers that methods build their heads from."""

from typing import Any

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Dropout of one half. A CPU draws random numbers slowly, so each draw serves eight values."""

    masks: Tensor

    def __init__(self) -> None:
        super().__init__()
        bits = torch.arange(256)[:, None] >> torch.arange(8) & 1
        self.register_buffer("masks", 2.0 * bits, persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        draws = torch.randint(256, (-(-values.numel() // 8),), device=values.device)
        mask = self.masks.to(values.dtype).index_select(0, draws)
        return values * mask.flatten()[: values.numel()].view(values.shape)


def dense(
    inputs: int, outputs: int, *, norm: bool = False, relu: bool = True, dropout: bool = False
) -> nn.Module:
    """A linear layer, then batch norm, ReLU and dropout as asked. No layer at all for width 0."""
    if not outputs:
        return nn.Identity()
    layers: list[nn.Module] = [nn.Linear(inputs, outputs)]
    if norm:
        layers.append(nn.BatchNorm1d(outputs))
    if relu:
        layers.append(nn.ReLU())
    if dropout:
        layers.append(Dropout())
    return nn.Sequential(*layers)


def two_layers(inputs: int, width: int, outputs: int, *, dropout: bool = False) -> nn.Sequential:
    return nn.Sequential(
        dense(inputs, width, norm=True, dropout=dropout), nn.Linear(width, outputs)
    )


def discriminator(inputs: int, hidden: int, *, norm: bool) -> nn.Module:
    """Two hidden layers, with batch norm or else with dropout, and one logit."""
    return nn.Sequential(
        dense(inputs, hidden, norm=norm, dropout=not norm),
        dense(hidden, hidden, norm=norm, dropout=not norm),
        nn.Linear(hidden, 1),
    )


def initialised(module: nn.Module, std: float, bias: float = 0.0) -> nn.Module:
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            nn.init.normal_(layer.weight, std=std)
            nn.init.constant_(layer.bias, bias)
    return module


class _Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, strength: Tensor) -> Tensor:
        ctx.save_for_backward(strength)
        return features.view_as(features)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * -ctx.saved_tensors[0], None


def reverse_gradient(features: Tensor, strength: Tensor) -> Tensor:
    """The identity going forward; the gradient times -strength going back."""
    return _Reversal.apply(features, strength)
