"""Sharing one machine's GPUs among jobs. No torch."""

import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from mldan.cards import cards
from mldan.plan.study import Study

SECONDS_BETWEEN_TRIES = 0.5


@contextmanager
def own_card(study: Study) -> Iterator[None]:
    """Wait for a card that no other job holds, and hide the rest. Enter it before CUDA starts."""
    if not (names := cards(study.device)):
        yield
        return
    # Slurm may call every job's card 0, and has already kept its jobs apart.
    among = f"{platform.node()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    folder = study.cache_dir / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    while True:
        for name in names:
            try:
                held = FileLock(folder / f"gpu-{among}-{name.replace('/', '-')}.lock").acquire(0)
            except Timeout:
                continue
            with held:
                os.environ["CUDA_VISIBLE_DEVICES"] = name
                yield
            return
        time.sleep(SECONDS_BETWEEN_TRIES)
