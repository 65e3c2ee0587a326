"""FixBi's recipe, under the optimiser of the DANN that it starts from."""

from typing import Literal

from pydantic import NonNegativeFloat

from mldan.methods import dann_settings
from mldan.plan.settings import Augment, Share


class Settings(dann_settings.Settings):
    augment: Augment = "crop"
    weight_decay: NonNegativeFloat = 5e-4
    nesterov: bool = False
    # The method that adapts the first network, and its share of the steps.
    baseline: Literal["dann", "cdan"] = "dann"
    source_share: Share = 0.4
    # The source's part in the mixes of the network that predicts. Its partner's is the rest.
    source_ratio: Share = 0.3
    # A prediction is unsure this many standard deviations below the batch's mean confidence.
    deviations: NonNegativeFloat = 2.0
    pseudo_label_weight: NonNegativeFloat = 1.0
    penalty_weight: NonNegativeFloat = 1.0
    matching_weight: NonNegativeFloat = 1.0
    consistency_weight: NonNegativeFloat = 1.0
