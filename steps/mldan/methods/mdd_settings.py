"""MDD's recipe."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    lr: PositiveFloat = 0.004
    lr_decay: NonNegativeFloat = 0.0002
    weight_decay: NonNegativeFloat = 5e-4
    bottleneck: NonNegativeInt = 1024
    disparity_weight: NonNegativeFloat = 1.0
    disparity_margin: PositiveFloat = 4.0
    reversal: NonNegativeFloat = 0.1
