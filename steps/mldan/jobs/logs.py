"""Each call of Snakemake has a folder in `logs/`, with every job's output and its flag."""

import os
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

# Beside the Snakefile, since Snakemake would take braces in a user's path for wildcards.
FOLDER = Path("logs")


def new_call() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.getpid()}"


@cache
def log(call: str, stage: str, name: str) -> Path:
    return FOLDER / call / stage / f"{name}.log"


@cache
def flag(call: str, stage: str, name: str) -> Path:
    return log(call, stage, name).with_suffix(".done")


def ended_well(log_path: Path) -> bool:
    return log_path.with_suffix(".done").exists()


def of_jobs(call: str = "*") -> list[Path]:
    """The oldest call's first."""
    return sorted(path for path in FOLDER.glob(f"{call}/*/*.log") if path.parent.name != "report")


def read(log_path: Path) -> tuple[list[str], str]:
    """A log's messages, and the progress bar that it ends with, if any."""
    try:
        text = log_path.read_bytes().decode(errors="replace")
    except FileNotFoundError:  # Snakemake removes it just before a retry.
        text = ""
    *lines, bar = (line.rpartition("\r")[2].rstrip() for line in text.split("\n"))
    return list(filter(None, lines)), bar
