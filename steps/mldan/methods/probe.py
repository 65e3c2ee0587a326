"""Logistic regression on unit-length features, with every class weighing the same."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.methods.base import Update
from mldan.models.layers import initialised
from mldan.models.network import Encoder, Network
from mldan.train.compute import Compute
from mldan.train.feed import Feed

# The features' typical length. With the learning rate and the decay, it sets the regularisation.
LENGTH = 12.0
SAMPLE = 1024


class UnitLength(nn.Module):
    """Then centred and scaled as the source was, so that any backbone trains at one pace."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))

    def forward(self, features: Tensor) -> Tensor:
        return (F.normalize(features.float()) - self.centre) * self.scale


def probe_network(encoder: Encoder, classes: int) -> Network:
    head = initialised(nn.Linear(encoder.width, classes), std=0)
    return Network(encoder, UnitLength(encoder.width), head)


@torch.no_grad()
def standardise(network: Network, feed: Feed, compute: Compute) -> None:
    # A copy in training mode: a new batch norm has no statistics yet, and must get none here.
    encoder, sample = (
        copy.deepcopy(network.encoder.body),
        torch.arange(min(len(feed.source), SAMPLE)),
    )
    with compute.autocast():
        rows = F.normalize(torch.cat(list(map(encoder, feed.source.batches(sample)))).float())
    spread = (rows - rows.mean(0)).square().sum(1).mean().sqrt().clamp(min=1e-3)
    network.neck.load_state_dict({"centre": rows.mean(0), "scale": LENGTH / spread})


def class_weights(feed: Feed) -> Tensor:
    counts = feed.labels.bincount(minlength=feed.classes).clamp(min=1)
    return counts.float().mean() / counts


def balanced(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return (F.cross_entropy(logits.float(), labels, reduction="none") * weights[labels]).mean()


def probe_update(network: Network, feed: Feed, weights: Tensor) -> Update:
    source, labels = feed.source_batch()
    return Update({"classification": balanced(network(source), labels, weights)})
