"""Running one command with today's code and with the first release's, in turn."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

RELEASE = "ef928eb"
CHECKOUT = Path(__file__).parents[1]
# Snakemake loads every installed logger, and today's needs today's package.
NO_LOGGER = "from snakemake_interface_logger_plugins.base import LogHandlerBase as LogHandler\n"


class Cost(NamedTuple):
    seconds: float
    # Of the largest process.
    gigabytes: float | None = None


class Version(NamedTuple):
    """A study without records, and the code that runs in it."""

    code: Path
    study: Path

    def run(self, *command: object) -> Cost:
        words, began = [sys.executable, "-m", *map(str, command)], time.perf_counter()
        with (self.study.parent / "output").open("w+") as output:
            paths = os.environ | {"PYTHONPATH": str(self.code / "steps")}
            child = subprocess.Popen(words, cwd=self.study, env=paths, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                output.seek(0)
                sys.exit(f"{' '.join(words)} failed:\n{output.read()[-2000:]}")
        return Cost(time.perf_counter() - began, usage.ru_maxrss / 1e6)


def versions(folder: Path) -> tuple[Version, Version]:
    """The release, taken from git, and the checkout."""
    (old := folder / "release").mkdir()
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", RELEASE])
    subprocess.run(["tar", "x", "-C", old], input=archive, check=True)
    (logger := old / "steps" / "snakemake_logger_plugin_mldan").mkdir()
    (logger / "__init__.py").write_text(NO_LOGGER)
    made = Version(old, folder / "then"), Version(CHECKOUT, folder / "now")
    for version in made:
        version.study.mkdir()
        version.run("compileall", "-q", version.code / "steps")
        version.run("mldan", "init", ".")
    return made


def in_turn(
    contenders: Sequence[Callable[[], Sequence[Cost]]], samples: int
) -> list[tuple[Cost, ...]]:
    """For each cost that the contenders report, every contender's median."""
    rounds = [[contender() for contender in contenders] for _ in range(samples)]
    medians = [map(_median, zip(*own, strict=True)) for own in zip(*rounds, strict=True)]
    return list(zip(*medians, strict=True))


def _median(costs: Sequence[Cost]) -> Cost:
    peaks = [cost.gigabytes for cost in costs if cost.gigabytes]
    return Cost(statistics.median(cost.seconds for cost in costs), max(peaks, default=None))
