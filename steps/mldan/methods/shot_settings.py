"""SHOT's recipe."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from mldan.plan.settings import Share, TrainSettings


class Settings(TrainSettings):
    source_share: Share = 0.5
    smoothing: Share = 0.1
    information_weight: NonNegativeFloat = 1.0
    pseudo_label_weight: NonNegativeFloat = 0.3
    relabellings: PositiveInt = 15

    @model_validator(mode="after")
    def _decays_over_its_phase(self) -> Self:
        """Unless it is given, `lr_decay` is 10 over the length of the adapting phase."""
        if "lr_decay" not in self.model_fields_set:
            vars(self)["lr_decay"] = 10 / (self.steps - int(self.source_share * self.steps))
        return self
