"""A trainer's whole state in one safetensors file, so that a stopped run goes on exactly."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from mldan.store.files import atomic
from mldan.train.loop import Trainer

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


def save_state(trainer: Trainer, path: Path, notes: Any) -> None:
    """`notes` is whatever else the caller needs back, as JSON."""
    tensors = _live_tensors(trainer) | {f"log.{name}": v for name, v in trainer.log.items()}
    tensors["random.cpu"] = torch.get_rng_state()
    if trainer.compute.device.type == "cuda":
        tensors["random.cuda"] = torch.cuda.get_rng_state()
    write_tensors(path, tensors, {"step": trainer.done, "terms": list(trainer.log), "notes": notes})


def load_state(trainer: Trainer, path: Path) -> Any:
    tensors, about = read_tensors(path)
    device = trainer.compute.device
    for name, tensor in _live_tensors(trainer).items():
        tensor.copy_(tensors[name])
    trainer.log = {name: tensors[f"log.{name}"].to(device, copy=True) for name in about["terms"]}
    trainer.done = about["step"]
    torch.set_rng_state(tensors["random.cpu"])
    if device.type == "cuda" and "random.cuda" in tensors:
        torch.cuda.set_rng_state(tensors["random.cuda"])
    return about["notes"]


def _live_tensors(trainer: Trainer) -> dict[str, Tensor]:
    return {
        "clock": trainer.clock.step,
        **{f"method.{name}": v for name, v in trainer.method.state_dict().items()},
        **{f"velocity.{name}": v for name, v in trainer.optimiser.velocities.items()},
    }
