"""ML-DAN's recipe, with our readings of the points that its paper leaves open."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from mldan.plan.settings import Augment, TrainSettings


class Settings(TrainSettings):
    # The paper gives one learning rate and no schedule.
    lr_decay: NonNegativeFloat = 0.0
    weight_decay: NonNegativeFloat = 5e-4
    # The source batch is chosen from the target batch, so the two cannot share a pass.
    batch_norm: Literal["separate"] = "separate"
    # The paper's features have 1,000 values, where ResNet-50 pools 2,048.
    feature_width: NonNegativeInt = 0
    head_width: PositiveInt = 1000
    # Tiny crops become the farthest positives, and their gradients ruin the backbone.
    augment: Augment = "flip"
    # The spread of the metric generator's last weights: distances start at the margin's scale.
    metric_scale: PositiveFloat = 0.002
    critical_samples: PositiveInt = 2  # l
    triplet_weight: NonNegativeFloat = 0.08  # zeta
    entropy_weight: NonNegativeFloat = 0.1  # eta
    domain_weight: NonNegativeFloat = 1.0
    binary_weight: NonNegativeFloat = 1.0
    base_margin: NonNegativeFloat = 5.0  # alpha0
    gap_weight: NonNegativeFloat = 1.0  # mu
    fixed_margin: NonNegativeFloat | None = None
    mining: bool = True
    mining_pool: PositiveInt = 128
    # Other readings of what the paper leaves open: see docs/methods.md.
    triplets: Literal["batch", "mined", "mined-sum"] = "batch"
    violators: Literal["hardest", "any"] = "hardest"
    mined_images: Literal["all-terms", "triplet-term"] = "all-terms"
    distance: Literal["squared", "plain"] = "squared"
    binary_term: Literal["sum", "mean"] = "sum"
    binary_gradient: bool = True

    @model_validator(mode="after")
    def _triplets_fit(self) -> Self:
        if 3 * self.critical_samples > self.batch_size:
            raise ValueError(
                f"critical_samples={self.critical_samples} triplets do not fit "
                f"in batch_size={self.batch_size}"
            )
        if self.mined_images == "triplet-term" and 3 * self.critical_samples + 2 > self.batch_size:
            raise ValueError("mined_images=triplet-term leaves too few images for the other terms")
        return self
