"""Deep CORAL's recipe."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    weight_decay: NonNegativeFloat = 5e-4
    nesterov: bool = False
    bottleneck: NonNegativeInt = 0
    batch_norm: Literal["joint", "separate"] = "separate"
    covariance_weight: NonNegativeFloat = 1.0
