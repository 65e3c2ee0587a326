"""An fp32 pass through a frozen backbone, whose gradient for the images multiplies in bf16."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.grad import conv2d_input

from mldan.train.compute import Compute


def with_quick_gradient(trunk: nn.Module, inputs: Tensor, compute: Compute) -> Tensor:
    """A whole pass in bf16 would open other ReLUs, and so turn the gradient."""

    def reroute(layer: nn.Module, given: tuple[Tensor, ...], output: Tensor) -> Tensor:
        return _Product.apply(given[0], output.detach(), layer)

    with ExitStack() as hooks:
        for layer in filter(_is_plain_product, trunk.modules() if compute.bf16 else ()):
            hooks.enter_context(layer.register_forward_hook(reroute))
        return trunk(inputs)


def _is_plain_product(layer: nn.Module) -> bool:
    """A subclass may pad its input or standardise its weights, and keeps torch's own gradient."""
    if type(layer) is nn.Conv2d:
        return layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
    return type(layer) is nn.Linear


class _Product(torch.autograd.Function):
    """Gives a layer's finished output another gradient, for which no activation is kept."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, output: Tensor, layer: nn.Module) -> Tensor:
        ctx.layer, ctx.shape, ctx.weight = layer, inputs.shape, layer.weight.bfloat16()
        ctx.mark_dirty(output)  # Or it would be a view, which a ReLU may not change in place.
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        layer, gradient = ctx.layer, gradient.bfloat16()
        if isinstance(layer, nn.Linear):
            return gradient @ ctx.weight, None, None
        geometry = layer.stride, layer.padding, layer.dilation, layer.groups
        return conv2d_input(ctx.shape, ctx.weight, gradient, *geometry), None, None
