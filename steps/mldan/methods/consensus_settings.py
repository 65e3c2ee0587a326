"""The recipe of `consensus`, the default of `mldan adapt`. docs/adapt.md explains each part."""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from mldan.plan.settings import Share, TrainSettings


class Settings(TrainSettings):
    source_share: Share = 0.5
    pseudo_label_weight: NonNegativeFloat = 2.0
    rounds: PositiveInt = 6
    neighbours: PositiveInt = 9
    link_strength: NonNegativeFloat = 7.0
    temperature: PositiveFloat = 1.25
    sharpness: PositiveFloat = 3.1
    offset_removal: NonNegativeFloat = 1.05
    likeness_pull: NonNegativeFloat = 4.5
    prototype_pull: NonNegativeFloat = 13.0
    # Towards equal shares of the classes, before and after spreading, as far as the shares are
    # nearly equal already: their evenness, from 0 to 1, is raised to `evenness_power`.
    balance: NonNegativeFloat = 1.5
    late_balance: NonNegativeFloat = 1.1
    evenness_power: NonNegativeFloat = 9.0
    absence: NonNegativeFloat = 0.5
    loyalty: NonNegativeFloat = 0.35
