"""ML-DAN (Hu et al.): an adversary, plus triplets on the classes that the target confuses."""

import math
from collections.abc import Iterator
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.methods.base import Method, Update
from mldan.methods.losses import (
    classification,
    domain_loss,
    entropy,
)
from mldan.methods.ml_dan_settings import Settings
from mldan.methods.triplets import (
    Bank,
    Margins,
    batch_triplet_loss,
    critical_pairs,
    drawn_triplets,
    mined_triplet_loss,
)
from mldan.models.layers import discriminator, initialised, reverse_gradient, two_layers
from mldan.models.network import Encoder, Network
from mldan.train.clock import Clock
from mldan.train.feed import Feed

TRACED_PAIRS = 5


def binary_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Eq. 9: the sum, over the one-against-all classifiers, of each one's mean cross-entropy."""
    wanted = labels[:, None] == torch.arange(logits.shape[1], device=labels.device)
    return F.binary_cross_entropy_with_logits(logits.float(), wanted.float()) * logits.shape[1]


class MLDAN(Method[Settings]):
    """A term with weight 0 is left out whole, which gives the rows of the paper's Table 8."""

    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: Settings) -> Network:
        width = settings.feature_width or encoder.width
        classifier = two_layers(width, settings.head_width, classes, dropout=True)
        return Network(encoder, cls.build_neck(encoder.width, settings.feature_width), classifier)

    def build_heads(self, feed: Feed) -> None:
        settings, width = self.settings, self.settings.head_width
        inputs = settings.feature_width or self.network.encoder.width
        # No dropout in these two: gaps and banked distances would measure its noise.
        self.binary = two_layers(inputs, width, feed.classes)
        self.metric = two_layers(inputs, width, width)
        initialised(self.metric[-1], std=settings.metric_scale)
        # Each binary classifier starts at its class's prior, not at one half.
        nn.init.constant_(cast(nn.Linear, self.binary[-1]).bias, -math.log(feed.classes - 1))
        self.discriminator = discriminator(inputs, settings.hidden, norm=False)
        self.bank = Bank(len(feed.source), width)
        if settings.fixed_margin is None:
            self.margins = Margins(feed.classes, settings.base_margin, settings.gap_weight)
        else:
            self.margins = Margins(feed.classes, settings.fixed_margin, 0.0)

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        settings, features, classifier = self.settings, self.network.features, self.network.head
        if settings.triplet_weight or settings.entropy_weight or settings.domain_weight:
            target = features(feed.target_batch())
            target_logits = classifier(target)

        indices = feed.source_indices()
        led = settings.triplet_weight and (settings.mining or settings.triplets != "batch")
        if settings.triplet_weight:
            pairs = self._observe_confusion(target, target_logits)
            margins = self.margins()
            if led:
                mined, found = (
                    self.bank.mine(feed, pairs, margins, settings)
                    if settings.mining
                    else drawn_triplets(feed, pairs)
                )
                leading = torch.where(found[:, None], mined, indices[: mined.numel()].view(-1, 3))
                indices = torch.cat([leading.flatten(), indices[mined.numel() :]])
        inputs, labels = feed.source_batch(indices)
        source = features(inputs)

        apart = led and settings.mined_images != "all-terms"
        rest = slice(3 * settings.critical_samples if apart else 0, None)

        terms = {"classification": classification(classifier(source[rest]), labels[rest])}
        if settings.binary_weight:
            seen = source[rest] if settings.binary_gradient else source[rest].detach()
            weight = settings.binary_weight / (
                feed.classes if settings.binary_term == "mean" else 1
            )
            terms["binary"] = weight * binary_loss(self.binary(seen), labels[rest])
        if settings.triplet_weight:
            embeddings = self.metric(source)
            self.bank.remember(indices, embeddings)
            if settings.triplets == "batch":
                triplet = batch_triplet_loss(embeddings, labels, margins, settings.distance)
            else:
                triplet = mined_triplet_loss(embeddings, labels, margins, found, settings.distance)
            share = (
                settings.critical_samples / len(labels) if settings.triplets == "mined-sum" else 1
            )
            terms["triplet"] = settings.triplet_weight * share * triplet
        if settings.entropy_weight:
            terms["entropy"] = settings.entropy_weight * entropy(target_logits).mean()
        if settings.domain_weight:
            both = reverse_gradient(torch.cat([source[rest], target[rest]]), clock.ramp())
            # Eq. 10 adds the two domains' means.
            terms["domain"] = settings.domain_weight * 2 * domain_loss(self.discriminator(both))
        yield Update(terms)

    @torch.no_grad()
    def _observe_confusion(self, target: Tensor, target_logits: Tensor) -> Tensor:
        if self.settings.binary_weight:
            predictions = self.binary(target).float().sigmoid()
        else:
            predictions = target_logits.float().softmax(1)
        pairs, gaps = critical_pairs(predictions, self.settings.critical_samples)
        self.margins.observe(pairs, gaps)
        return pairs

    def trace(self) -> dict[str, Any]:
        counts, margins = self.margins.counts.triu().cpu(), self.margins().cpu()
        if not counts.any():
            return {}
        ranked = sorted(counts.nonzero().tolist(), key=lambda pair: -counts[*pair].item())
        pairs = [
            {"classes": p, "count": int(counts[*p]), "margin": round(margins[*p].item(), 3)}
            for p in ranked[:TRACED_PAIRS]
        ]
        return {"mean_margin": round(margins[counts > 0].mean().item(), 3), "pairs": pairs}
