"""The speed targets as one table: against the first release and the usual ways, in one run.

    python benchmarks/targets.py [--samples 3] [--study-samples 1] [--seeds 0] [PART...]

It needs a quiet machine, this checkout's git history, and Office-31.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import adapt_speed

from mldan.machine import cpu_count
from mldan.plan.study import load_study
from released import RELEASE, Cost, Version, in_turn, versions

FEATURE_IMAGES = 64
TARGET_SIZES = (1000, 10000)


class Row(NamedTuple):
    work: str
    least: float | None
    theirs: Cost
    ours: Cost
    against: str = RELEASE

    def __str__(self) -> str:
        costs = self.theirs, self.ours
        cells = [
            *(self.work, self.against),
            *(
                f"{cost.seconds:.3g}" if cost.seconds < 100 else f"{cost.seconds:.0f}"
                for cost in costs
            ),
            f"{self.theirs.seconds / self.ours.seconds:.2f}x",
            f"{self.least:g}x" if self.least else "",
            ", ".join(f"{cost.gigabytes:.2f}" for cost in costs if cost.gigabytes),
        ]
        return f"| {' | '.join(cells)} |"


def apart[Result](work: Callable[..., Result], *given: object) -> Result:
    """A child's peak memory starts from its parent's, so this process never imports torch."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *given).result()


def emptied(version: Version, *folders: str) -> None:
    for name in folders:
        shutil.rmtree(version.study / name, ignore_errors=True)


def write_jpegs(folder: Path) -> None:
    import step

    step.write_jpegs(folder, "ADW")


def time_step(name: str, folder: Path) -> Cost:
    import step

    if name in step.RIVALS:
        timing = step.time_rival(name, folder)
        return Cost(min(timing.seconds), timing.gigabytes)
    timing = step.time_ours(name, folder)
    return Cost(statistics.median(timing.seconds), timing.gigabytes)


def time_features(folder: Path, samples: int) -> dict[str, Cost]:
    from features import extractors

    def timed(extract: Callable[[], object]) -> list[Cost]:
        began = time.perf_counter()
        extract()
        return [Cost((time.perf_counter() - began) / FEATURE_IMAGES)]

    ways = extractors(sorted(folder.glob("A/*/*"))[:FEATURE_IMAGES], folder)
    [costs] = in_turn([partial(timed, way) for way in ways.values()], samples)
    return dict(zip(ways, costs, strict=True))


class Targets:
    PARTS = ("study", "adapt", "features", "step", "planning", "scaling", "demo")

    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder, self.options, self.versions = folder, options, versions(folder)
        apart(write_jpegs, folder)

    def both(self, work: Callable[[Version], list[Cost]], samples: int) -> list[tuple[Cost, ...]]:
        return in_turn([partial(work, version) for version in self.versions], samples)

    def study(self) -> Iterator[Row]:
        def cold(version: Version) -> list[Cost]:
            emptied(version, "cache", "results", "report", "data")
            shutil.copytree(load_study().data_dir / "office31", version.study / "data/office31")
            config = "preset=frozen", "datasets=office31", f"seeds={self.options.seeds}"
            whole = version.run("snakemake", "--cores", 8, "all_tables", "--config", *config)

            def records(pattern: str) -> Iterator[dict]:
                return (
                    json.loads(p.read_bytes()) for p in version.study.glob(f"results/{pattern}")
                )

            runs, noise = records("*/runs/*/*/*"), records("*/evaluations/*/*/*.noise-*")
            return [
                whole,
                Cost(sum(run["seconds_per_step"] * run["settings"]["steps"] for run in runs)),
                Cost(sum(test["provenance"]["seconds"] for test in noise)),
            ]

        whole, training, noise = self.both(cold, self.options.study_samples)
        yield Row(f"Frozen Office-31, all cells, cold, `seeds={self.options.seeds}`", 2, *whole)
        yield Row("Its training alone, summed over the runs", 2.5, *training)
        yield Row("Its noise test", 2, *noise)

    def adapt(self) -> Iterator[Row]:
        source, target = self.folder / "W", self.folder / "D"

        def cold(version: Version) -> list[Cost]:
            emptied(version, "cache", "adapted")
            places = "--out", "adapted", "--cache", "cache"
            adapting = version.run("mldan", "adapt", source, target, *places)
            places = "--out", "adapted/again.csv"
            whole = version.run("mldan", "predict", "adapted", target, *places)
            return [adapting, whole._replace(seconds=whole.seconds / len([*target.glob("*/*")]))]

        adapting, predicting = self.both(cold, self.options.samples)
        yield Row("Cold `adapt`, Webcam to DSLR", 1.5, *adapting)
        yield Row("`predict` on DSLR, for each image, with its start", 1.5, *predicting)

    def features(self) -> Iterator[Row]:
        costs = apart(time_features, self.folder, self.options.samples)
        ours, faster = costs.pop("ours"), min(costs, key=lambda name: costs[name].seconds)
        yield Row("DINOv2's features, for each image", 2, costs[faster], ours, faster)

    def step(self) -> Iterator[Row]:
        plain, ours = (apart(time_step, name, self.folder) for name in ("plain", "dann"))
        yield Row("A fine-tuning step of DANN", 4.5, plain, ours, "the plain recipe's fastest")

    def planning(self) -> Iterator[Row]:
        config = "--config", "preset=paper", f"seeds={','.join(map(str, range(50)))}"
        command = "snakemake", "--cores", 8, "--dry-run", "all_tables", *config
        [costs] = self.both(lambda version: [version.run(*command)], self.options.samples)
        yield Row("Planning `paper` with 50 seeds", 5, *costs)

    def scaling(self) -> Iterator[Row]:
        source = adapt_speed.draw(self.folder / "drawn", adapt_speed.SOURCE_IMAGES, 1)

        def cold(target: Path, version: Version) -> list[Cost]:
            emptied(version, "cache", "adapted")
            options = "--out", "adapted", "--cache", "cache", *adapt_speed.SMALL
            return [version.run("mldan", "adapt", source, target, *options)]

        for count in TARGET_SIZES:
            target = adapt_speed.draw(self.folder / f"drawn-{count}", count, 0.6)
            [costs] = self.both(partial(cold, target), self.options.samples)
            yield Row(f"Cold `adapt` to {count:,} small images", None, *costs)

    def demo(self) -> Iterator[Row]:
        def cold(version: Version) -> list[Cost]:
            emptied(version, "cache", "results", "report", "data")
            return [version.run("snakemake", "--cores", 8, "all_tables") for _ in range(2)]

        first, again = self.both(cold, self.options.study_samples)
        yield Row("The demo, cold", 1, *first)
        yield Row("The demo, with nothing to do", 1, *again)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(Targets.PARTS))
    parser.add_argument("--samples", type=int, default=3)
    parser.add_argument("--study-samples", type=int, default=1, help="of the study and the demo")
    parser.add_argument("--seeds", default="0", help="of the frozen study")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(Targets.PARTS):
        parser.error(f"no part is called {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        targets = Targets(Path(folder), options)
        print(f"On {cpu_count()} cores.\n")
        print("| Work | Against | Theirs (s) | Ours (s) | Ratio | Target | Peak GB: theirs, ours |")
        print("|---|---|---|---|---|---|---|", flush=True)
        for part in options.parts or Targets.PARTS:
            for row in getattr(targets, part)():
                print(row, flush=True)


if __name__ == "__main__":
    main()
