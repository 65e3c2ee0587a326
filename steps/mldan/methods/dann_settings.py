"""DANN's recipe."""

from typing import Literal

from pydantic import NonNegativeFloat

from mldan.plan.settings import Share, TrainSettings

# `normal-dropout` is `dropout`, with the initial weights of ILA-DA's code.
Adversary = Literal["batch-norm", "dropout", "normal-dropout"]


class Settings(TrainSettings):
    domain_weight: NonNegativeFloat = 1.0
    adversary: Adversary = "batch-norm"
    source_share: Share = 0.0
