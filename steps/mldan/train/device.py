"""Choosing the device and the precision, and tuning the process for them."""

from functools import cache

import torch

from mldan.errors import UserError
from mldan.heap import keep_freed_memory
from mldan.plan.settings import TrainSettings
from mldan.train import gpu
from mldan.train.compute import Compute

_tune_gpu = cache(gpu.tune)


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise UserError("device=cuda was asked for, but torch sees no GPU.")
    _tune_gpu()
    keep_freed_memory()
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so only real hardware support counts."""
    if device.type == "cuda":
        return gpu.has_bf16()
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def choose_compute(wanted: str, settings: TrainSettings) -> Compute:
    device = choose_device(wanted)
    bf16 = has_bf16(device) if settings.precision == "auto" else settings.precision == "bf16"
    on_gpu = device.type == "cuda"
    # A recording keeps all of a step's temporary memory, which only a small step can afford.
    graphs = on_gpu or settings.frozen
    return Compute(device, bf16, graphs, compile=on_gpu and gpu.repays_compiling(settings))


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU ({torch.backends.cpu.get_cpu_capability()})"
