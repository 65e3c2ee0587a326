"""The settings that every run has. A method's own file adds to them and gives its recipe."""

import importlib
from contextlib import AbstractContextManager, nullcontext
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
from mldan.plan import code, own_methods
from mldan.plan.own_methods import MethodError, mistake
from mldan.plan.strict import Strict, unknown
from mldan.plan.study import Study

Share = Annotated[float, Field(ge=0, lt=1)]
Augment = Literal["resized-crop", "zoom", "crop", "flip", "none"]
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
    augment: Augment = "resized-crop"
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
    # What the batch norms of a fine-tuned backbone normalise with while it trains.
    backbone_statistics: Literal["batch", "pretrained"] = "batch"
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
            if self.backbone_statistics == "pretrained":
                raise ValueError(f"{self.backbone} is not pretrained, so it has no such statistics")
            if self.crop != size:
                raise ValueError(f"{self.backbone} needs crop={size}")
        return self


class UnreadSettings(TrainSettings, extra="allow"):
    """For a method whose file has a mistake, so that its rows can still be planned."""


class NoiseSettings(Strict):
    levels: tuple[NonNegativeFloat, ...]
    images: PositiveInt | None = None
    scaling: Literal["rows", "image"] = "rows"
    probe: PositiveFloat = 0.1


def method_module(method: str) -> str:
    file = own_file(method)
    return own_methods.module_of(file) if file else f"mldan.methods.{method.replace('-', '_')}"


@cache
def method_names() -> tuple[str, ...]:
    """The built-in ones."""
    files = (Path(__file__).parents[1] / "methods").glob("*_settings.py")
    return tuple(sorted(file.stem.removesuffix("_settings").replace("_", "-") for file in files))


def own_method_names() -> list[str]:
    names = map(own_methods.name_of, own_methods.own_files())
    return [name for name in dict.fromkeys(names) if name not in method_names()]


def own_file(method: str) -> Path | None:
    """The file of one of the study's own methods."""
    files = () if method in method_names() else own_methods.own_files()
    return next((file for file in files if own_methods.name_of(file) == method), None)


def name_clashes() -> dict[str, MethodError]:
    """The study's files that are passed over, by the name that another method has."""
    return {
        name: mistake(
            file,
            f"'{name}' is the name of {own_file(name) or 'a built-in method'}, so this file is "
            "not used. Rename it.",
        )
        for file in own_methods.own_files()
        if own_file(name := own_methods.name_of(file)) != file
    }


def blaming(method: str, *expected: type[Exception]) -> AbstractContextManager[None]:
    """For any code that runs a method. A built-in method's failure is ours, and keeps its trace."""
    file = own_file(method)
    return own_methods.blamed(file, *expected) if file else nullcontext()


@cache
def method_settings(method: str) -> type[TrainSettings]:
    if file := own_file(method):
        with own_methods.blamed(file):
            return _own_settings(file)
    if method not in method_names():
        raise UserError(unknown("method", method, [*method_names(), *own_method_names()]))
    return importlib.import_module(f"{method_module(method)}_settings").Settings


def _own_settings(file: Path) -> type[TrainSettings]:
    settings, line = own_methods.read_settings(file)
    if not (isinstance(settings, type) and issubclass(settings, TrainSettings)):
        raise mistake(file, "Settings must derive from mldan.plan.settings.TrainSettings.", line)
    for key in sorted(settings.model_fields.keys() & Study.model_fields.keys()):
        raise mistake(file, f"'{key}' is the name of a setting of the study. Rename yours.", line)
    code.digest(own_methods.module_of(file))  # Reads the shared files that it imports.
    return settings
