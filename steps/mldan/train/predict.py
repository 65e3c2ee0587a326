"""Predictions in evaluation mode. They use no randomness and change no state."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mldan.models.network import Network
from mldan.train.compute import Compute
from mldan.train.inputs import Inputs


class Prediction(NamedTuple):
    features: Tensor
    logits: Tensor


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    was_training = module.training
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        module.train(was_training)


def encoded(network: Network, batch: Tensor, compute: Compute) -> Tensor:
    # `body` is the uncompiled encoder: a few passes would not repay compiling for this mode.
    with compute.autocast():
        return network.encoder.body(batch).float()


def predict(
    network: Network, inputs: Inputs, compute: Compute, indices: Tensor | None = None
) -> Prediction:
    """The neck and head run in fp32, where close logits do not round to a tie."""
    with evaluating(network):
        batches = inputs.batches(indices)
        features = torch.cat([network.neck(encoded(network, b, compute)) for b in batches])
        return Prediction(features, network.head(features))
