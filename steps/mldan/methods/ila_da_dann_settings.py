"""ILA-DA's recipe, from its Birds-31 release. Shares are of the run's steps."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from mldan.methods import dann_settings
from mldan.plan.settings import Share


class Settings(dann_settings.Settings):
    lr: PositiveFloat = 0.03
    nesterov: bool = False
    weight_decay: NonNegativeFloat = 5e-4
    adversary: dann_settings.Adversary = "dropout"
    source_share: Share = 0.14
    contrast_delay: Share = 0.055
    per_class: PositiveInt = 4  # m
    neighbours: PositiveInt = 5  # k
    kept_share: Annotated[float, Field(gt=0, le=1)] = 0.65  # mu
    contrast_weight: NonNegativeFloat = 2.0  # lambda
