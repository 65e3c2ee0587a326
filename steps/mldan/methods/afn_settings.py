"""AFN's recipe: the stepwise variant, with the entropy term that it has on Office-31."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from mldan.plan.settings import Augment, TrainSettings


class Settings(TrainSettings):
    augment: Augment = "crop"
    lr: PositiveFloat = 0.001
    backbone_lr_share: NonNegativeFloat = 1.0
    lr_decay: NonNegativeFloat = 0.0
    backbone_momentum: bool = False
    nesterov: bool = False
    weight_decay: NonNegativeFloat = 5e-4
    bottleneck: NonNegativeInt = 1000
    batch_norm: Literal["joint", "separate"] = "separate"
    norm_weight: NonNegativeFloat = 0.05
    entropy_weight: NonNegativeFloat = 0.1
