"""Source-only's recipe."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    lr: PositiveFloat = 0.001
    lr_decay: NonNegativeFloat = 0.0003
    weight_decay: NonNegativeFloat = 5e-4
    bottleneck: NonNegativeInt = 0
    # Logistic regression on unit-length features, in place of the bottleneck and its classifier.
    probe: bool = False
