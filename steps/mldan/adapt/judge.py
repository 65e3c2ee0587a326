"""The part of a model that says how far to believe it: calibration, novelty and drift."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.adapt.view import View
from mldan.methods.graph import spread
from mldan.methods.settling import cluster_trust

# An image's familiarity is 1 at its class's typical distance, and 0 at the other classes'.
LEAST_SPAN = 0.3
# A class's core is its images that are this near to being its surest.
CORE, PRIOR_IMAGES = 0.8, 3
# The more images are clearly strange, the higher the familiarity up to which one is novel.
STRANGE, MANY_STRANGE, THRESHOLDS, SOFTNESS = 0.35, 0.2, (0.25, 0.56), 0.04
RIDGE, LINK_STRENGTH, SPREADING_STEPS = 0.3, 3.0, 10
# How far the learnt familiarity may exceed the measured one, and the source's count for less.
LEEWAY, SOURCE_HANDICAP = 0.3, 0.2
TEMPERATURES = (0.05, 50.0)
# The squared shift of a batch's mean, over the variance within a class, that counts as drift.
DRIFT = 0.05


class Drift(NamedTuple):
    size: float
    # What a batch of this size could show by chance, plus what does not matter.
    tolerated: float

    def __bool__(self) -> bool:
        return self.size > self.tolerated


class Judge(nn.Module):
    """Each buffer has a row for the source and one for the target, or is the target's alone."""

    prototypes: Tensor
    typical: Tensor
    span: Tensor
    means: Tensor
    variance: Tensor
    images: Tensor
    learnt: Tensor
    threshold: Tensor
    temperature: Tensor

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(
            ("prototypes", "means"), (2, classes, width)
        )
        shapes |= dict.fromkeys(("span", "variance", "images"), (2,)) | {"typical": (2, classes)}
        for name, shape in (
            shapes | {"learnt": (width + 2,), "threshold": (), "temperature": ()}
        ).items():
            self.register_buffer(name, torch.ones(shape))

    def forward(self, features: Tensor, logits: Tensor) -> Tensor:
        """Each class's probability, and last that of no known class."""
        # Never quite 0, so that the likeliest class can still be told.
        known = self.known(features, logits.argmax(1))[:, None].clamp(min=1e-6)
        return torch.cat([known * (logits / self.temperature).softmax(1), 1 - known], 1)

    def known(self, features: Tensor, labels: Tensor) -> Tensor:
        return (
            (self._familiarity(F.normalize(features), labels) - self.threshold) / SOFTNESS
        ).sigmoid()

    def drift(self, features: Tensor, labels: Tensor) -> Drift:
        """From the nearer of both domains. Class by class, so that other shares are no drift."""
        rows = F.normalize(features)
        shares = labels.bincount(minlength=self.means.shape[1]) / len(labels)
        sizes = (rows.mean(0) - shares @ self.means).square().sum(1) / self.variance
        chance = 3 * (1 / len(rows) + 1 / self.images)
        nearer = (sizes - chance).argmin()
        return Drift(sizes[nearer].item(), DRIFT + chance[nearer].item())

    def fit(self, view: View, labels: Tensor) -> None:
        """`labels` are what the model makes of the target."""
        classes = self.prototypes.shape[1]
        nearest, weights = view.graph.nearest, LINK_STRENGTH * view.graph.weights
        self._describe(0, view.source, view.source_labels, torch.ones_like(view.source_labels))
        near = spread(view.target @ self.prototypes[0].T, nearest, weights, SPREADING_STEPS)
        agreed = spread(view.baseline, nearest, weights, SPREADING_STEPS)
        sureness = (near * agreed).gather(1, labels[:, None])[:, 0]
        surest = sureness.new_zeros(classes)
        for label in labels.unique():
            surest[label] = sureness[labels == label].quantile(0.9)
        self._describe(
            1, view.target, labels, sureness >= surest[labels] - (1 - CORE) * surest[labels].abs()
        )
        # Neighbours tell novelty better than one image does, but `predict` has none to ask.
        measured = self._measured(1, view.target, labels)[:, None]
        inputs = torch.cat([view.target, measured, torch.ones_like(measured)], 1)
        smoothed = spread(measured, nearest, weights, SPREADING_STEPS)[:, 0]
        ridge = torch.diag(F.pad(torch.full([inputs.shape[1] - 1], RIDGE), (0, 1)))
        self.learnt.copy_(torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ smoothed))
        strange = (self._familiarity(view.target, labels) < STRANGE).float().mean() / MANY_STRANGE
        lowest, highest = THRESHOLDS
        self.threshold.copy_(
            lowest + (highest - lowest) * strange.clamp(max=1) ** 2 * cluster_trust(view.purity)
        )

    def calibrate(self, logits: Tensor, known: Tensor, accuracy: float) -> None:
        """So that the mean confidence on images of a known class is that share."""
        from scipy.optimize import brentq  # 35 MB, which `predict` never needs

        def excess(temperature: float) -> float:
            confidence = (logits / temperature).softmax(1).amax(1)
            return ((confidence * known).sum() / known.sum().clamp(min=1e-9)).item() - accuracy

        cold, hot = TEMPERATURES
        reachable = excess(cold) > 0 > excess(hot)
        found = (
            brentq(excess, cold, hot, xtol=1e-3)
            if reachable
            else min(TEMPERATURES, key=lambda t: abs(excess(t)))
        )
        self.temperature.fill_(found)

    def _describe(self, domain: int, rows: Tensor, labels: Tensor, core: Tensor) -> None:
        """The source's class counts as one more image of the target's, which may lack it."""
        members = F.one_hot(labels, self.prototypes.shape[1]).float()
        weights, prior = core.float() / core.sum(), self.means[0] * domain
        self.prototypes[domain] = F.normalize((members * core[:, None]).T @ rows + prior)
        similarity = rows @ self.prototypes[domain].T
        own = (similarity * members).sum(1)
        others = (similarity.sum(1) - own) / (members.shape[1] - 1)
        # A varied class is not held to the others' tightness.
        usual, cores = weights @ own, members * core[:, None]
        of_class = (own @ cores + PRIOR_IMAGES * usual) / (cores.sum(0) + PRIOR_IMAGES)
        self.typical[domain] = of_class.clamp(max=usual)
        self.span[domain] = (weights @ (own - others)).clamp(min=LEAST_SPAN)
        moved = prior + domain * (rows.mean(0) - members.mean(0) @ prior)
        self.means[domain] = (members.T @ rows + moved) / (members.sum(0)[:, None] + domain).clamp(
            min=1
        )
        apart = self.means[domain, labels].sub_(rows).square_()
        self.variance[domain] = apart.sum(1).mean().clamp(min=1e-6)
        self.images[domain] = len(rows)

    def _measured(self, domain: int, rows: Tensor, labels: Tensor) -> Tensor:
        own = (rows @ self.prototypes[domain].T).gather(1, labels[:, None])[:, 0]
        return 1 - (self.typical[domain][labels] - own) / self.span[domain]

    def _familiarity(self, rows: Tensor, labels: Tensor) -> Tensor:
        measured = self._measured(1, rows, labels)
        learnt = rows @ self.learnt[:-2] + measured * self.learnt[-2] + self.learnt[-1]
        in_target = torch.minimum(learnt, measured + LEEWAY)
        return torch.maximum(in_target, self._measured(0, rows, labels) - SOURCE_HANDICAP)
