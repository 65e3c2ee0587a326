"""MCD's recipe."""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    lr: PositiveFloat = 0.001
    backbone_lr_share: NonNegativeFloat = 1.0
    lr_decay: NonNegativeFloat = 0.0
    backbone_momentum: bool = False
    nesterov: bool = False
    weight_decay: NonNegativeFloat = 5e-4
    discrepancy_weight: NonNegativeFloat = 10.0
    balance_weight: NonNegativeFloat = 0.01
    encoder_updates: PositiveInt = 4
