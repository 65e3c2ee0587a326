"""SHOT's recipe."""

from pydantic import NonNegativeFloat, PositiveInt

from mldan.plan.settings import Share, TrainSettings


class Settings(TrainSettings):
    lr_decay: NonNegativeFloat = 0.004
    source_share: Share = 0.5
    smoothing: Share = 0.1
    information_weight: NonNegativeFloat = 1.0
    pseudo_label_weight: NonNegativeFloat = 0.3
    relabellings: PositiveInt = 15
