"""Replaying a whole training step as one CUDA graph."""

from collections.abc import Callable
from functools import cache

import torch

WARM_UP_STEPS = 3


@cache
def _side_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


class Replay:
    """Each call takes exactly one step. The first few run as usual, so libraries can settle."""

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
