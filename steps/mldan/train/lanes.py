"""Independent passes on a CPU: cores that each take one wait less than cores that share one."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import torch

from mldan.machine import ahead

# Each lane holds a batch's activations.
MOST_LANES = 4


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], device: torch.device
) -> Iterator[Result]:
    """`map`, with torch's threads shared out evenly. `work` sets its own autocast and grad mode."""
    threads = torch.get_num_threads()
    lanes = max(count for count in range(1, MOST_LANES + 1) if threads % count == 0)
    if lanes == 1 or device.type != "cpu":
        yield from map(work, items)
        return
    try:
        yield from ahead(work, items, lanes, partial(torch.set_num_threads, threads // lanes))
    finally:
        torch.set_num_threads(threads)  # The lanes changed what a new thread starts with.
