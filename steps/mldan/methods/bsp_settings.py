"""BSP's recipe: DANN's, more slowly, after some steps on the source."""

from pydantic import NonNegativeFloat, PositiveFloat

from mldan.methods import dann_settings
from mldan.plan.settings import Share


class Settings(dann_settings.Settings):
    lr: PositiveFloat = 0.003
    source_share: Share = 0.13
    spectral_weight: NonNegativeFloat = 2e-4
