"""AaD's recipe for Office-31."""

from pydantic import NonNegativeFloat, PositiveInt

from mldan.plan.settings import Augment, Share, TrainSettings


class Settings(TrainSettings):
    augment: Augment = "crop"
    lr_decay: NonNegativeFloat = 0.0
    weight_decay: NonNegativeFloat = 5e-4
    source_share: Share = 0.5
    smoothing: Share = 0.1
    neighbours: PositiveInt = 3
    # The authors' weights of 1, at a tenth of this rate, for batches of 64 from 31 classes.
    attraction_weight: NonNegativeFloat = 0.1
    dispersion_weight: NonNegativeFloat = 0.2
    dispersion_decay: NonNegativeFloat = 1.0  # beta
