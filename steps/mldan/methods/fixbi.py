"""FixBi (Na et al., 2021): two networks learn two mixes of the domains, then teach each other."""

import copy
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.methods.adversarial import Adversarial
from mldan.methods.base import Update
from mldan.methods.fixbi_settings import Settings
from mldan.methods.losses import classification
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed

BASELINE, WARM_UP, MATCHING = range(3)
FIRST_TEMPERATURE = 5.0


def guesses(logits: Tensor, deviations: float) -> tuple[Tensor, Tensor]:
    """Of both networks' (2, N, K) logits: each row's class, and whether the network is sure."""
    confidence, labels = logits.detach().softmax(2).max(2)
    spread, mean = torch.std_mean(confidence, 1, keepdim=True)
    return labels, confidence >= mean - deviations * spread


def self_penalty(logits: Tensor, labels: Tensor, sure: Tensor) -> Tensor:
    """Each network moves away from its own unsure guesses."""
    guessed = logits.softmax(2).gather(2, labels[..., None])[..., 0]
    return _summed_means(-(1 - guessed).clamp(min=1e-6).log(), ~sure)


def matching(logits: Tensor, labels: Tensor, sure: Tensor) -> Tensor:
    """Each network learns the other's sure guesses."""
    return _summed_means(F.cross_entropy(logits.flip(0).mT, labels, reduction="none"), sure)


def _summed_means(losses: Tensor, chosen: Tensor) -> Tensor:
    return ((losses * chosen).sum(1) / chosen.sum(1).clamp(min=1)).sum()


def _at_backbone_rate(settings: Settings, weights: Tensor, gradient: Tensor) -> Tensor:
    """The gradient with which a head's rate and decay move `weights` as a backbone's would."""
    share = settings.backbone_lr_share
    return share * gradient + (share - 1) * settings.weight_decay * weights.detach()


class FixBi(Adversarial[Settings]):
    def build_heads(self, feed: Feed) -> None:
        self.is_conditioned = self.settings.baseline == "cdan"
        super().build_heads(feed)
        self.temperatures = nn.Parameter(torch.full((2, 1, 1), FIRST_TEMPERATURE))
        self.partner = copy.deepcopy(self.network)
        # The optimiser knows one backbone, and takes the partner's for a head.
        if self.settings.backbone_lr_share != 1:
            for weights in self.partner.encoder.parameters():
                weights.register_hook(partial(_at_backbone_rate, self.settings, weights))

    def phase(self, step: int) -> int:
        start = self.source_steps(self.settings)
        return (step >= start) + (2 * step >= start + self.settings.steps)

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        if step == self.source_steps(self.settings):
            self.partner.load_state_dict(self.network.state_dict())

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        if clock.phase == BASELINE:
            yield Update(self.adversarial_terms(self.pass_both(feed), clock))
            return
        settings, networks = self.settings, (self.network, self.partner)
        (source, labels), target = feed.source_batch(), feed.target_batch()
        logits = torch.stack([network(target) for network in networks]).float()
        guessed, sure = guesses(logits, settings.deviations)

        known = unknown = logits.new_zeros(())
        ratios = settings.source_ratio, 1 - settings.source_ratio
        for network, ratio, own in zip(networks, ratios, guessed, strict=True):
            mixed = network(target.lerp(source, ratio))
            known = known + ratio * classification(mixed, labels)
            unknown = unknown + (1 - ratio) * classification(mixed, own)
        terms = {"classification": known, "pseudo_labels": settings.pseudo_label_weight * unknown}

        if clock.phase == WARM_UP:
            penalty = self_penalty(logits / self.temperatures, guessed, sure)
            terms["penalty"] = settings.penalty_weight * penalty
        else:
            halfway = target.lerp(source, 0.5)
            first, second = (network(halfway).float() for network in networks)
            terms["matching"] = settings.matching_weight * matching(logits, guessed, sure)
            terms["consistency"] = settings.consistency_weight * F.mse_loss(first, second)
        yield Update(terms)
