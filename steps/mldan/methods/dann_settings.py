"""DANN's recipe."""

from pydantic import NonNegativeFloat

from mldan.plan.settings import TrainSettings


class Settings(TrainSettings):
    domain_weight: NonNegativeFloat = 1.0
