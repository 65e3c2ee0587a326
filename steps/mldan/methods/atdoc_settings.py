"""ATDOC's recipe, with neighbourhood aggregation. Its decay spans a run of the usual length."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from mldan.plan.settings import Augment, Share, TrainSettings


class Settings(TrainSettings):
    augment: Augment = "crop"
    lr_decay: NonNegativeFloat = 0.002
    batch_norm: Literal["joint", "separate"] = "separate"
    smoothing: Share = 0.1
    neighbours: PositiveInt = 5
    pseudo_label_weight: NonNegativeFloat = 0.2
