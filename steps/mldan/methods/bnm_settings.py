"""BNM's recipe."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    bottleneck: NonNegativeInt = 0
    batch_norm: Literal["joint", "separate"] = "separate"
    nuclear_weight: NonNegativeFloat = 1.0
