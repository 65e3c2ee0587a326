"""SHOT (Liang et al., 2020): fix the source's classifier, then fit the features to it."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.methods.base import Method, Update
from mldan.methods.losses import (
    classification,
    information,
)
from mldan.methods.shot_settings import Settings
from mldan.models.layers import dense
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.predict import predict


def centroid_labels(features: Tensor, logits: Tensor) -> Tensor:
    """Two rounds of nearest centroid by cosine, among the classes that are predicted at all."""
    features = F.normalize(F.pad(features, (0, 1), value=1.0))
    classes, weights, labels = logits.shape[1], logits.softmax(1), logits.argmax(1)
    for _ in range(2):
        similarity = features @ F.normalize(weights.T @ features).T
        absent = labels.bincount(minlength=classes) == 0
        labels = similarity.masked_fill(absent, -torch.inf).argmax(1)
        weights = F.one_hot(labels, classes).float()
    return labels


class SHOT(Method[Settings]):
    pseudo_labels: Tensor

    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        neck = dense(encoder.width, settings.bottleneck, norm=True, relu=False)
        head = nn.Linear(settings.bottleneck or encoder.width, classes)
        return Network(encoder, neck, nn.utils.parametrizations.weight_norm(head))

    def build_heads(self, feed: Feed) -> None:
        self.register_buffer("pseudo_labels", torch.zeros(len(feed.target), dtype=torch.long))

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        settings, start = self.settings, self.source_steps(self.settings)
        # Never more often than once in a pass over the target.
        every = max(
            math.ceil((settings.steps - start) / settings.relabellings),
            math.ceil(len(feed.target) / settings.batch_size),
        )
        if step >= start and (step - start) % every == 0:
            self.pseudo_labels.copy_(centroid_labels(*predict(self.network, feed.target, compute)))

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, network = self.settings, self.network
        if clock.phase == 0:
            yield self.source_update(feed, settings.smoothing)
            return
        logits = network(feed.target_batch())
        fit = classification(logits, self.pseudo_labels[feed.target_indices()])
        terms = {
            "information": -settings.information_weight * information(logits),
            "pseudo_labels": settings.pseudo_label_weight * fit,
        }
        yield Update(terms, [*network.encoder.parameters(), *network.neck.parameters()])
