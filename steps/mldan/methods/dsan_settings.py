"""DSAN's recipe. Its schedules span a run of the usual length."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from mldan.plan.settings import Augment, TrainSettings


class Settings(TrainSettings):
    augment: Augment = "crop"
    lr_decay: NonNegativeFloat = 0.002
    ramp_steps: PositiveInt = 500
    weight_decay: NonNegativeFloat = 5e-4
    nesterov: bool = False
    batch_norm: Literal["joint", "separate"] = "separate"
    mmd_weight: NonNegativeFloat = 0.5
