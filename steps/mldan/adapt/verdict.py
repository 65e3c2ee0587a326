"""An estimate of the target's accuracy, its interval, and whether the model can be used."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtr, betaincinv, expit

from mldan.adapt.signals import Signals
from mldan.methods.settling import cluster_trust

# The log-odds of accuracy are linear in the signals, as benchmarks/adapt_accuracy.py fits them.
INTERCEPT, SLOPES = -7.78, (3.73, 0.3, 7.25, 2.83)
# An estimate is worth so many labelled images: where it has proved itself, and elsewhere.
TRUSTED, BLIND = 11.0, 1.5
LEAST_ALIKE = 2 / 3
FEWEST_IMAGES, COVERAGE, USABLE_FROM = 50, 0.9, 75.0


class Verdict(NamedTuple):
    """In percent. The target's accuracy lies between `low` and `high` nine times in ten."""

    estimated_accuracy: float
    low: float
    high: float
    verdict: Literal["usable", "check"]
    reasons: list[str]

    def __str__(self) -> str:
        return (
            f"Verdict: {self.verdict}. Estimated accuracy: {self.estimated_accuracy:.0f}% "
            f"({self.low:.0f} to {self.high:.0f})."
        )


def accuracy_on_known(signals: Signals, purity: float, classes: int) -> float:
    """Where the clusters do not follow the classes, only half of the lead over chance counts."""
    lead = float(expit(INTERCEPT + np.dot(SLOPES, signals))) - 1 / classes
    return 1 / classes + max(0, lead) * (1 + cluster_trust(purity)) / 2


def blind_spots(signals: Signals, purity: float, images: int) -> list[str]:
    """Why the signals may say little."""
    spots = {
        "Similar source images often have different classes, so the target's clusters cannot "
        "vouch for its labels.": cluster_trust(purity) < 1,
        f"The nearest source image has another class for {1 - signals.nearest_source:.0%} of the "
        "target, so whole clusters may have the wrong name.": signals.nearest_source < LEAST_ALIKE,
        f"With fewer than {FEWEST_IMAGES} target images, little can be told without labels.": (
            images < FEWEST_IMAGES
        ),
    }
    return [spot for spot, applies in spots.items() if applies]


def judged(
    estimate: float, blind: list[str], images: int, right: np.ndarray, notes: list[str]
) -> Verdict:
    """`estimate` is a share of all `images`. `right` has the outcome of those with a label."""
    worth = BLIND if blind else TRUSTED
    # Labels that the estimate makes unlikely show that it does not hold here.
    if len(right) and bdtr(right.sum(), len(right), estimate) < (1 - COVERAGE) / 2:
        worth = BLIND
    estimate = float(np.clip(estimate, 0.02, 0.98))
    hits, misses = worth * estimate + right.sum(), worth * (1 - estimate) + (~right).sum()
    ends = betaincinv(hits, misses, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    shares = np.array([hits / (hits + misses), *ends])
    middle, low, high = (
        (100 * (right.sum() + shares * (images - len(right))) / images).round(1).tolist()
    )
    basis = (
        f"It rests on {len(right):,} labelled image(s)."
        if len(right)
        else ("It rests on how well the target's clusters and the source agree on the labels.")
    )
    if low >= USABLE_FROM:
        reasons = [f"The accuracy is very likely {low:.0f}% or more. {basis}"]
    else:
        advice = (
            "Label the images in to-label.csv and add --train-labels, or measure with --labels."
        )
        reasons = [f"The accuracy may be as low as {low:.0f}%. {basis}", *blind, advice]
    return Verdict(
        middle,
        min(low, middle),
        max(high, middle),
        "usable" if low >= USABLE_FROM else "check",
        reasons + notes,
    )
