"""The recipe of `neighbours`."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from mldan.plan.settings import Share, TrainSettings


class Settings(TrainSettings):
    source_share: Share = 0.4
    smoothing: Share = 0.1
    pseudo_label_weight: NonNegativeFloat = 1.0
    relabellings: PositiveInt = 10
    neighbours: PositiveInt = 10
    spreading_steps: PositiveInt = 10
    # 0 leaves the classes' shares as predicted; 1 makes them equal, which a real target is not.
    balance: Annotated[float, Field(ge=0, le=1)] = 0.5
    sharpness: PositiveFloat = 1.6
