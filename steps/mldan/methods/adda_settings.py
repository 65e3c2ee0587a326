"""ADDA's recipe."""

from pydantic import NonNegativeFloat, PositiveFloat

from mldan.methods import dann_settings
from mldan.plan.settings import Share


class Settings(dann_settings.Settings):
    lr: PositiveFloat = 0.001
    lr_decay: NonNegativeFloat = 0.0003
    source_share: Share = 0.4
    reversal: NonNegativeFloat = 2.0
