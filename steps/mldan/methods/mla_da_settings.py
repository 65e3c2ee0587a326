"""MLA-DA's recipe."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from mldan.plan.settings import Augment, TrainSettings


class Settings(TrainSettings):
    augment: Augment = "flip"
    lr_decay: NonNegativeFloat = 0.0
    weight_decay: NonNegativeFloat = 5e-4
    batch_norm: Literal["joint", "separate"] = "separate"
    head_width: PositiveInt = 1000
    base_margin: NonNegativeFloat = 5.0
    triplet_weight: NonNegativeFloat = 0.08
    entropy_weight: NonNegativeFloat = 0.1
    domain_weight: NonNegativeFloat = 1.0
