"""All code that acts only on a GPU. It has a digest of its own, which no CPU can vouch for."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from mldan.plan.settings import TrainSettings

WARM_UP_STEPS = 3
# Compiling a ResNet takes about a minute when cold, which a short run does not win back.
STEPS_THAT_REPAY_COMPILING = 2000
# Of the card's free memory. The rest is for the other domain and for activations.
RESIDENT_SHARE = 0.6
INFERENCE_PIXELS = 128 * 224 * 224


def tune() -> None:
    torch.backends.cudnn.benchmark = True
    # fp32 must mean fp32: the noise test's probe is below what TF32 resolves.
    torch.backends.cudnn.allow_tf32 = False


def has_bf16() -> bool:
    return torch.cuda.is_bf16_supported(including_emulation=False)


def repays_compiling(settings: TrainSettings) -> bool:
    large = not settings.frozen and settings.crop > 64
    return large and settings.steps >= STEPS_THAT_REPAY_COMPILING


def resident_if_it_fits(rows: Tensor, device: torch.device) -> Tensor:
    return rows.to(device) if rows.nbytes < RESIDENT_SHARE * torch.cuda.mem_get_info()[0] else rows


@cache
def _side_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


class Replay:
    """A training step as one CUDA graph. The first few run as usual, so libraries can settle."""

    def __init__(self) -> None:
        self._calls = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, step: Callable[[], None]) -> None:
        self._calls += 1
        stream = _side_stream()
        if self._calls <= WARM_UP_STEPS:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                step()
            torch.cuda.current_stream().wait_stream(stream)
            return
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=stream):
                step()
        self._graph.replay()
