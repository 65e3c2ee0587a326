"""Signs, without target labels, that adapting did harm or had nothing to do."""

from collections.abc import Mapping

import numpy as np
from scipy.special import bdtrc

from mldan.methods.settling import cluster_trust

# Adapting must lose more than this share of the validation images, and not by chance.
TOLERATED_LOSS, SIGNIFICANCE = 0.02, 0.05
# The baseline's surest target predictions are nearly all right, so few of them should change.
SUREST_SHARE, TOLERATED_CHANGE, TOLERATED_IMAGES = 0.25, 0.2, 2
# Two samples of one domain, of a few hundred images each, measure less than this.
LEAST_SHIFT = 0.15


def needless(measured: Mapping[str, float]) -> list[str]:
    """From the shift and the source's purity, if the method measures them."""
    shift = measured.get("shift", 1)
    if shift < LEAST_SHIFT:
        return ["The target's images look like the source's, and adapting would only add noise."]
    if shift * cluster_trust(measured.get("purity", 1)) < LEAST_SHIFT:
        return ["The source's classes do not follow its clusters, so adapting would be a guess."]
    return []


def signs_of_harm(
    right_before: np.ndarray, right_after: np.ndarray, before: np.ndarray, after: np.ndarray
) -> list[str]:
    """From the validation images' outcomes, and the probabilities given to the target's."""
    signs = []
    lost, won = int((right_before & ~right_after).sum()), int((~right_before & right_after).sum())
    if lost - won > TOLERATED_LOSS * len(right_before):
        by_chance = bdtrc(lost - 1, lost + won, 0.5)  # a sign test
        if by_chance < SIGNIFICANCE:
            signs.append(
                f"Adapting lost {lost} of the {len(right_before)} source validation images, "
                f"and won {won}."
            )
    surest = np.argsort(-before.max(1), kind="stable")[: int(SUREST_SHARE * len(before))]
    changed = int((before[surest].argmax(1) != after[surest].argmax(1)).sum())
    if changed > max(TOLERATED_CHANGE * len(surest), TOLERATED_IMAGES):
        signs.append(
            f"Adapting changed {changed} of the {len(surest)} target predictions that "
            "source-only was surest of."
        )
    return signs
