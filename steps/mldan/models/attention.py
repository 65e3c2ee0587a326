"""Attention as two plain products, for a CPU on which torch's fused kernel has no bf16."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode


def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    # Softmax ignores the keys' mean, and without it the scores are small enough for bf16.
    centred = key - key.mean(-2, keepdim=True)
    return (query * query.shape[-1] ** -0.5 @ centred.mT).softmax(-1) @ value


class PlainAttention(TorchFunctionMode):
    """Within it, any model's unmasked attention is computed so, where that is the faster way."""

    def __torch_function__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = kwargs or {}
        is_attention = op is F.scaled_dot_product_attention and len(args) == 3
        if is_attention and _is_slow(args[0]) and not any(map(_is_set, options.values())):
            return attention(*args)
        return op(*args, **options)


def _is_slow(query: Tensor) -> bool:
    return query.is_cpu and query.dtype == torch.bfloat16 and not torch.cpu._is_amx_tile_supported()


def _is_set(option: object) -> bool:
    return isinstance(option, Tensor) or bool(option)
