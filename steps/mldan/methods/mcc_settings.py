"""MCC's recipe."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    lr: PositiveFloat = 0.005
    bottleneck: NonNegativeInt = 1024
    temperature: PositiveFloat = 2.5
    confusion_weight: NonNegativeFloat = 1.0
