"""The rule that turns paired differences into a verdict."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

SUPPORTED = "supported"
CONTRADICTED = "contradicted"
WITHIN_NOISE = "within noise"
NOT_RUN = "not run"
NO_VERDICT = "no verdict"
VERDICTS = (SUPPORTED, CONTRADICTED, WITHIN_NOISE, NOT_RUN, NO_VERDICT)
CONFIDENCE = 0.95
RULE = (
    "A claim is a set of comparisons between two rows. For each seed that both rows have, we "
    "average over the benchmark's tasks and take the difference, signed so that a positive "
    "advantage favours the claim. A comparison is supported if the two-sided "
    f"{CONFIDENCE:.0%} Student t interval of these differences lies above zero, contradicted if "
    "it lies below zero, and otherwise within noise. One seed gives no interval, so it counts as "
    "within noise. A claim is contradicted if any of its comparisons is, and supported only if "
    "all are; otherwise one that is missing leaves it not run. "
    "Intervals are not widened for the number of comparisons. Within noise does not "
    "mean equal: few seeds can tell only large differences. A diverged run gives no verdict."
)


@dataclass(frozen=True)
class Estimate:
    mean: float
    n: int
    interval: tuple[float, float] | None

    @property
    def verdict(self) -> str:
        low, high = self.interval or (0, 0)
        return SUPPORTED if low > 0 else CONTRADICTED if high < 0 else WITHIN_NOISE


def estimate(differences: Sequence[float]) -> Estimate:
    # Equal accuracies summed in another order must not pass for a certain, tiny difference.
    differences = [round(difference, 9) for difference in differences]
    mean, n = fmean(differences), len(differences)
    if n < 2:
        return Estimate(mean, n, None)
    # The t quantile: `scipy.stats` has it too, but takes a second to import.
    from scipy.special import stdtrit

    half = float(stdtrit(n - 1, (1 + CONFIDENCE) / 2)) * stdev(differences) / math.sqrt(n)
    return Estimate(mean, n, (mean - half, mean + half))


def overall(verdicts: Iterable[str]) -> str:
    """One counter-example settles a claim. Short of that, it is as weak as its weakest part."""
    order = (CONTRADICTED, NO_VERDICT, NOT_RUN, WITHIN_NOISE, SUPPORTED)
    return min(verdicts, key=order.index, default=NOT_RUN)
