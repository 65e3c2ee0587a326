"""Tensors and a description of them in one safetensors file, with a checksum of both."""

import json
import zlib
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from mldan.files import atomic

VERSION = 1


class Damaged(Exception):
    """Not a whole file of ours."""


def tensor_bytes(tensors: dict[str, Tensor], about: dict[str, Any]) -> bytes:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    about = {"version": VERSION, **about}
    return save(packed, {"mldan": json.dumps(about | {"crc32": _checksum(packed, about)})})


def write_tensors(path: Path, tensors: dict[str, Tensor], about: dict[str, Any]) -> None:
    with atomic(path) as scratch:
        # Written by Python, so that a full disk raises the usual OSError.
        scratch.write_bytes(tensor_bytes(tensors, about))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            about = dict(json.loads(file.metadata()["mldan"]))
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise Damaged(path) from None
    # The files of mldan 0.1 have none.
    if "crc32" in about and about.pop("crc32") != _checksum(tensors, about):
        raise Damaged(path)
    return tensors, about


def _checksum(tensors: dict[str, Tensor], about: dict[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(about).encode())
    for _, tensor in sorted(tensors.items()):
        checksum = zlib.crc32(tensor.flatten().view(torch.uint8).numpy().data, checksum)
    return checksum
