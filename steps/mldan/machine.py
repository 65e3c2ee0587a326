"""This machine's cores and disk, used without importing torch."""

import atexit
import gc
import os
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import batched, chain
from pathlib import Path

from tqdm import tqdm

from mldan.errors import UserError


@cache
def cpu_count() -> int:
    """Cores that this process may use, within its affinity mask and its container's quota."""
    import joblib

    return int(joblib.cpu_count())


BATCH = 32
MOST_THREADS = 16  # Beyond this they only queue for the interpreter.


class NoSpace(UserError):
    """No other mirror would help."""


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """`map` on every core, for small items.

    Pillow releases the interpreter while it decodes, and threads, unlike worker processes, cannot
    outlive a killed job.
    """
    threads = min(cpu_count(), MOST_THREADS)
    done = ahead(lambda batch: list(map(work, batch)), batched(items, BATCH), threads)
    return chain.from_iterable(done)


def ahead[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    start: Callable[[], object] | None = None,
) -> Iterator[Result]:
    """`map` in order, on threads that are each at most one item ahead of the caller."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads, initializer=start) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def need_space(folder: Path, size: int, purpose: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(folder).free
    if size > free:
        needed, left = (tqdm.format_sizeof(amount, "B") for amount in (size, free))
        raise NoSpace(
            f"{purpose} needs {needed}, but {folder} has {left} free. Free some space, or "
            "set data_dir and cache_dir to a larger disk."
        )


def has_c_compiler() -> bool:
    """Those that Triton looks for, when torch compiles for a GPU."""
    return any(map(shutil.which, filter(None, [os.environ.get("CC"), "gcc", "clang"])))


def collect_garbage_rarely() -> None:
    """Our processes make few cycles, and each search among the libraries' objects is slow."""
    gc.set_threshold(200_000)
    atexit.register(_skip_the_last_collection)


def _skip_the_last_collection() -> None:
    # Triton, which torchvision loads, would print whatever is left as leaks.
    if "triton" not in sys.modules:
        gc.freeze()
