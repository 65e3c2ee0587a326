"""Pinned weights: the papers' (torchvision's ImageNet V1 models), and `adapt`'s default."""

from functools import cache
from typing import NamedTuple

from mldan.errors import UserError
from mldan.files import file_digest
from mldan.plan.settings import DIGIT_NETWORKS
from mldan.plan.study import Study


class Pin(NamedTuple):
    repository: str
    revision: str
    sha256: str


PINS = {
    "resnet18": Pin(
        "timm/resnet18.tv_in1k",
        "bbd144b3e5565108aad885f145491d11bc6ce807",
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
    "resnet50": Pin(
        "timm/resnet50.tv_in1k",
        "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
        "5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    "vit_small_patch14_dinov2.lvd142m": Pin(
        "timm/vit_small_patch14_dinov2.lvd142m",
        "4610ca143709d58a633b6397a74412c2c3842454",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
}


_given_sha256 = cache(file_digest)


def weights_digest(study: Study, backbone: str) -> str | None:
    """The SHA-256 of the file that a run starts from; None for a network trained from scratch."""
    if backbone in DIGIT_NETWORKS:
        return None
    if given := study.weights.get(backbone):
        if not given.is_file():
            raise UserError(f"the weights file for {backbone} does not exist: {given}")
        return _given_sha256(given.resolve())
    if backbone not in PINS:
        raise UserError(
            f"{backbone} has no pinned weights. Name a safetensors file with torchvision's "
            f'tensor names: --config weights="{{{backbone}: FILE}}"'
        )
    return PINS[backbone].sha256
