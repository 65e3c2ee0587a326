"""The settings that every run has. A method's own file adds to them and gives its recipe."""

import importlib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from mldan.errors import UserError
from mldan.plan.strict import Strict, unknown

Share = Annotated[float, Field(ge=0, lt=1)]
# One of those below, or any model of timm.
Backbone = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
RESNETS = ("resnet18", "resnet50", "resnet101")
# The small digit networks are trained from scratch, on images of one size.
DIGIT_NETWORKS = {"lenet": 28, "dtn": 32}
# These need no timm.
BUILT_IN_BACKBONES = (*RESNETS, *DIGIT_NETWORKS)


class TrainSettings(Strict):
    backbone: Backbone = "resnet50"
    frozen: bool = False
    adapter: NonNegativeInt = 256
    resize: Annotated[int, Field(ge=16, le=1024)] = 256
    crop: Annotated[int, Field(ge=16)] = 224
    augment: Literal["resized-crop", "crop", "flip", "none"] = "resized-crop"
    steps: Annotated[int, Field(ge=1, le=1_000_000)] = 5000
    batch_size: Annotated[int, Field(ge=2, le=4096)] = 32
    lr: PositiveFloat = 0.01
    backbone_lr_share: NonNegativeFloat = 0.1
    lr_decay: NonNegativeFloat = 0.001
    lr_drop_every: NonNegativeInt = 0
    lr_drop: Annotated[float, Field(gt=0, le=1)] = 0.5
    momentum: Share = 0.9
    backbone_momentum: bool = True
    nesterov: bool = True
    weight_decay: NonNegativeFloat = 1e-3
    ramp_steps: PositiveInt = 1000
    bottleneck: NonNegativeInt = 256
    hidden: PositiveInt = 1024
    batch_norm: Literal["joint", "separate"] = "joint"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    validation_share: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    history: PositiveInt = 10
    target_classes: Literal["all", "long-tailed", "half"] = "all"

    @model_validator(mode="after")
    def _fits_the_backbone(self) -> Self:
        if self.crop > self.resize:
            raise ValueError(f"crop={self.crop} is larger than resize={self.resize}")
        if size := DIGIT_NETWORKS.get(self.backbone):
            if self.frozen:
                raise ValueError(f"{self.backbone} is not pretrained, so it cannot be frozen")
            if self.crop != size:
                raise ValueError(f"{self.backbone} needs crop={size}")
        return self


class NoiseSettings(Strict):
    levels: tuple[NonNegativeFloat, ...]
    images: PositiveInt | None = None
    scaling: Literal["rows", "image"] = "rows"
    probe: PositiveFloat = 0.1


def method_module(method: str) -> str:
    return f"mldan.methods.{method.replace('-', '_')}"


@cache
def method_names() -> tuple[str, ...]:
    files = (Path(__file__).parents[1] / "methods").glob("*_settings.py")
    return tuple(sorted(file.stem.removesuffix("_settings").replace("_", "-") for file in files))


@cache
def method_settings(method: str) -> type[TrainSettings]:
    if method not in method_names():
        raise UserError(unknown("method", method, method_names()))
    return importlib.import_module(f"{method_module(method)}_settings").Settings
