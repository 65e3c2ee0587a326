"""MADA's recipe."""

from pydantic import NonNegativeFloat

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    lr_decay: NonNegativeFloat = 0.0003
    nesterov: bool = False
    weight_decay: NonNegativeFloat = 0.0
    domain_weight: NonNegativeFloat = 0.3
