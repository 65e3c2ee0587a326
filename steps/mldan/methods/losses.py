"""Losses that several methods share. Where rows of both domains are joined, source rows lead."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional as F


def in_fp32[Function: Callable[..., Any]](function: Function) -> Function:
    """Distances and logarithms need more than bf16's three digits."""

    @wraps(function)
    def wrapper(*args: Any) -> Any:
        wide = [a.float() if torch.is_tensor(a) and a.dtype == torch.bfloat16 else a for a in args]
        with torch.autocast(args[0].device.type, enabled=False):
            return function(*wide)

    return cast(Function, wrapper)


def classification(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    return F.cross_entropy(logits.float(), labels, label_smoothing=smoothing)


def entropy(logits: Tensor) -> Tensor:
    """The entropy of each row's softmax."""
    log_p = logits.float().log_softmax(-1)
    return -(log_p.exp() * log_p).sum(-1)


def information(logits: Tensor) -> Tensor:
    """The entropy of the mean prediction, less the mean entropy of the predictions."""
    return entropy(logits.float().log_softmax(1).logsumexp(0)) - entropy(logits).mean()


def domain_loss(logits: Tensor) -> Tensor:
    """Mean binary cross-entropy of (..., 2B, 1) logits: source rows are 1, target rows 0."""
    source, target = logits.float().chunk(2, dim=-2)
    return (F.softplus(-source).mean() + F.softplus(target).mean()) / 2


def conditioned(features: Tensor, logits: Tensor) -> Tensor:
    """The flattened outer product of the detached prediction and the feature."""
    prediction = logits.detach().softmax(1).to(features.dtype)
    return (prediction[:, :, None] * features[:, None, :]).flatten(1)


@in_fp32
def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Between every row of (..., N, D) and every row of (..., M, D)."""
    lengths = a.square().sum(-1)[..., :, None] + b.square().sum(-1)[..., None, :]
    return (lengths - 2 * a @ b.mT).clamp(min=0)


def sureness(logits: Tensor) -> Tensor:
    """A weight for each row, without gradient: from 1 for a guess to 2 for a certainty."""
    return 1 + torch.exp(-entropy(logits.detach()))
