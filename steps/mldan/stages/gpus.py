"""Sharing one machine's GPUs among jobs. No torch."""

import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import takewhile

from filelock import FileLock, Timeout

from mldan.plan.study import Study

SECONDS_BETWEEN_TRIES = 0.5


def cards(study: Study) -> tuple[str, ...]:
    """The GPUs that the study may use, as CUDA_VISIBLE_DEVICES names them."""
    if study.device == "cpu":
        return ()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return _installed_cards()
    # Like CUDA, stop at the first entry that names no card, such as -1.
    names = (name.strip() for name in visible.split(","))
    return tuple(takewhile(lambda name: name.isdigit() or name.startswith(("GPU", "MIG")), names))


@cache
def _installed_cards() -> tuple[str, ...]:
    if not shutil.which("nvidia-smi"):
        return ()
    command = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    answer = subprocess.run(command, capture_output=True, text=True)
    return tuple(answer.stdout.split()) if answer.returncode == 0 else ()


@contextmanager
def own_card(study: Study) -> Iterator[None]:
    """Wait for a card that no other job holds, and hide the rest. Enter it before CUDA starts."""
    if not (names := cards(study)):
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
