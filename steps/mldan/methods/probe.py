"""Logistic regression on unit-length features, with every class weighing the same."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.methods.base import Update
from mldan.models.layers import initialised
from mldan.models.network import Encoder, Network
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.predict import encoded, evaluating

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


def standardise(network: Network, feed: Feed, compute: Compute) -> None:
    sample = torch.arange(min(len(feed.source), SAMPLE))
    with evaluating(network):
        rows = F.normalize(
            torch.cat([encoded(network, b, compute) for b in feed.source.batches(sample)])
        )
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
