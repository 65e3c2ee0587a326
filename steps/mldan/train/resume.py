"""A trainer's whole state in one safetensors file, so that a stopped run goes on exactly."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mldan.console import say
from mldan.models.tensor_files import Damaged, read_tensors, write_tensors
from mldan.train.loop import Trainer


def save_state(trainer: Trainer, path: Path, notes: Any) -> None:
    """`notes` is whatever else the caller needs back, as JSON."""
    tensors = _live_tensors(trainer) | {f"log.{name}": v for name, v in trainer.log.items()}
    tensors["random.cpu"] = torch.get_rng_state()
    if trainer.compute.device.type == "cuda":
        tensors["random.cuda"] = torch.cuda.get_rng_state()
    write_tensors(path, tensors, {"step": trainer.done, "terms": list(trainer.log), "notes": notes})


def load_state(trainer: Trainer, path: Path) -> Any:
    """Gives the notes, or None if there is no state to go on from."""
    if not path.exists():
        return None
    try:
        tensors, about = read_tensors(path)
    except Damaged:
        say(f"{path} is damaged, so its run starts again.")
        return None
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


@contextmanager
def deferred_stop() -> Iterator[list[int]]:
    """Yields a list that fills once a signal has come. The signal takes effect on leaving."""
    # Slurm sends the first before it ends a job; Ctrl-C sends the second.
    signals = (signal.SIGTERM, signal.SIGINT)
    received: list[int] = []
    # Python gives signals to the main thread only.
    caught = signals if threading.current_thread() is threading.main_thread() else ()
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in caught
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
