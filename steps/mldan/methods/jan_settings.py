"""JAN's recipe."""

from pydantic import NonNegativeFloat, PositiveFloat

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    lr: PositiveFloat = 0.003
    lr_decay: NonNegativeFloat = 0.0003
    weight_decay: NonNegativeFloat = 5e-4
    mmd_weight: NonNegativeFloat = 1.0
