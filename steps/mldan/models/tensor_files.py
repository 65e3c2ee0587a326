"""Tensors and a description of them in one safetensors file."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from mldan.files import atomic

VERSION = 1


def write_tensors(path: Path, tensors: dict[str, Tensor], about: dict[str, Any]) -> None:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic(path) as scratch:
        # Written by Python, so that a full disk raises the usual OSError.
        scratch.write_bytes(save(packed, {"mldan": json.dumps({"version": VERSION, **about})}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return tensors, json.loads(file.metadata()["mldan"])
