"""Pinned weights: the papers' ResNets, DINOv2, and the timm models that a study has used."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from mldan.errors import UserError
from mldan.files import file_digest
from mldan.plan.settings import DIGIT_NETWORKS
from mldan.plan.strict import Strict, parse
from mldan.plan.study import Study
from mldan.plan.yaml_files import read_yaml

FILE = "model.safetensors"


class Pin(Strict):
    version: Literal[1] = 1
    repository: str
    file: Annotated[str, Field(pattern=r"\.safetensors$")] = FILE
    revision: str
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


PINS = {
    "resnet18": Pin(
        repository="timm/resnet18.tv_in1k",
        revision="bbd144b3e5565108aad885f145491d11bc6ce807",
        sha256="694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
    "resnet50": Pin(
        repository="timm/resnet50.tv_in1k",
        revision="78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
        sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    "vit_small_patch14_dinov2.lvd142m": Pin(
        repository="timm/vit_small_patch14_dinov2.lvd142m",
        revision="4610ca143709d58a633b6397a74412c2c3842454",
        sha256="04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
}


_given_sha256 = cache(file_digest)


def pin_path(study: Study, backbone: str) -> Path:
    """Beside the records, which a clone cannot find without it."""
    return study.results_dir / "backbones" / f"{backbone}.json"


def pin_of(study: Study, backbone: str) -> Pin | None:
    if backbone in PINS or not (path := pin_path(study, backbone)).exists():
        return PINS.get(backbone)
    return parse(Pin, read_yaml(path), path)


def is_pinned(study: Study, backbone: str) -> bool:
    """Whether its weights are the pinned ones, or a copy of them."""
    pin = pin_of(study, backbone)
    return pin is not None and pin.sha256 == weights_digest(study, backbone)


def weights_digest(study: Study, backbone: str) -> str | None:
    """The SHA-256 of the file that a run starts from; None for a network trained from scratch."""
    if backbone in DIGIT_NETWORKS:
        return None
    if given := study.weights.get(backbone):
        if not given.is_file():
            raise UserError(f"the weights file for {backbone} does not exist: {given}")
        return _given_sha256(given.resolve())
    if (pin := pin_of(study, backbone)) is None:
        raise UserError(f"{backbone} has no pinned weights. {own_weights_advice(backbone)}")
    return pin.sha256


def own_weights_advice(backbone: str) -> str:
    return f'Name a safetensors file of them: --config weights="{{{backbone}: FILE}}"'
