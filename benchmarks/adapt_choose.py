"""Choose the settings of `consensus` on some datasets, and report on the others in turn.

    python benchmarks/adapt_choose.py DATASET... [--on NAME,NAME]

It searches the pseudo-labels' accuracy, which spares training. adapt_accuracy.py measures the rest.
"""

import argparse
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from platformdirs import user_cache_path
from shifts import TARGETS, Labelled, Task, tasks
from torch.nn import functional as F

from mldan.adapt import Options, backbone
from mldan.adapt.model import ON_CPU
from mldan.adapt.recipe import settings_for
from mldan.images.check import check
from mldan.methods.consensus_settings import Settings
from mldan.methods.settling import Given, Surroundings, cluster_trust, settle
from mldan.methods.source_only import SourceOnly
from mldan.models.backbones import adapter
from mldan.models.network import Network
from mldan.train.device import choose_compute
from mldan.train.feed import Problem
from mldan.train.inputs import Inputs
from mldan.train.loop import Trainer

RANGES = {
    **{"link_strength": (3, 15), "temperature": (0.7, 2), "sharpness": (1.5, 4)},
    **{"offset_removal": (0.4, 1.3), "prototype_pull": (2, 22), "absence": (0, 1.2)},
    **{"likeness_pull": (0, 14), "balance": (0, 4)},
    **{"late_balance": (0.4, 2.4), "evenness_power": (4, 18), "loyalty": (0, 0.4)},
}
GENERATIONS, TRIED, KEPT = 10, 20, 5
# The classes are drawn with other seeds than adapt_accuracy.py's.
SEEDS = [1, 2, 3, 4]
# A point lost on one task weighs as much as this many gained; one on a whole target, that many.
HARM, WHOLE = 15, 12
NO_LABELS = Given(*torch.zeros(2, 0, dtype=torch.long))


class Prepared(NamedTuple):
    task: Task
    logits: torch.Tensor
    around: Surroundings
    labels: torch.Tensor

    def accuracy(self, settings: Settings | None) -> float:
        logits = settle(self.logits, self.around, NO_LABELS, settings) if settings else self.logits
        return 100 * (logits.argmax(1) == self.labels).float().mean().item()


@cache
def features(images: tuple[tuple[Path, str], ...]) -> torch.Tensor:
    paths, folder = [path for path, _ in images], user_cache_path("mldan")
    checked = check(paths, False, folder).readable
    compute = choose_compute("auto", Settings())
    rows = pretrained().cached_features([checked[path] for path in paths], compute, folder)
    return F.normalize(torch.tensor(rows).float())


@cache
def pretrained() -> backbone.Pretrained:
    return backbone.find(Options.backbone, None, None)


def numbered(images: Labelled, source: Labelled) -> torch.Tensor:
    classes = sorted({label for _, label in source})
    return torch.tensor([classes.index(label) for _, label in images])


@cache
def source_only(source: tuple[tuple[Path, str], ...]) -> Network:
    rows, labels = features(source), numbered(list(source), list(source))
    inputs, settings = (
        Inputs(rows.numpy(), ON_CPU.device),
        settings_for("source-only", Options(), 0),
    )
    problem = Problem(inputs, labels.numpy(), inputs, int(labels.max()) + 1)
    trainer = Trainer(SourceOnly, lambda: adapter(rows.shape[1], 0), problem, settings, 0, ON_CPU)
    trainer.advance(settings.steps // 2)
    return trainer.network.eval().requires_grad_(False)


def prepared(task: Task) -> Prepared:
    source, target = features(tuple(task.source)), features(tuple(task.target))
    labels, truth = (numbered(images, task.source) for images in (task.source, task.target))
    around = Surroundings.of(source, labels, target, int(labels.max()) + 1, Settings().neighbours)
    return Prepared(task, source_only(tuple(task.source))(target), around, truth)


def measured(every: list[Prepared], settings: Settings) -> pd.DataFrame:
    rows = [(p.task.dataset, p.task.kind, p.accuracy(settings), p.accuracy(None)) for p in every]
    found = pd.DataFrame(rows, columns=["dataset", "kind", "accuracy", "before"])
    return found.assign(gain=found.accuracy - found.before)


def worth(found: pd.DataFrame) -> float:
    gain = found.gain
    each = gain * np.where(found.kind == "whole", WHOLE, 1) - HARM * (-0.5 - gain).clip(lower=0)
    # In units of each dataset's errors, or the easiest would count for nothing.
    by_dataset = found.assign(each=each).groupby("dataset")
    return (by_dataset.each.mean() / (100 - by_dataset.before.mean())).mean()


def chosen(every: list[Prepared]) -> Settings:
    """By the cross-entropy method."""
    rng, (low, high) = np.random.default_rng(0), np.array(list(RANGES.values())).T
    centre, spread = np.full(len(RANGES), 0.5), np.full(len(RANGES), 0.22)
    # Settings have no effect where the source's classes do not follow its clusters.
    affected = [each for each in every if cluster_trust(each.around.purity)]

    def at(place: np.ndarray) -> Settings:
        return Settings(**dict(zip(RANGES, (low + place * (high - low)).round(2), strict=True)))

    for _ in range(GENERATIONS):
        tried = rng.normal(centre, spread, (TRIED, len(RANGES))).clip(0, 1)
        best = np.array(
            sorted(tried, key=lambda place: worth(measured(affected, at(place))))[-KEPT:]
        )
        spread = 0.7 * spread + 0.27 * np.sqrt(np.square(best - centre).mean(0))
        centre = best.mean(0)
    return at(centre)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--on", help="Choose on these alone. By default, on all but one, in turn.")
    given = parser.parse_args()
    every = list(map(prepared, tasks(given.datasets, list(TARGETS), SEEDS)))
    names = {dataset.name for dataset in given.datasets}
    for on in (
        [set(given.on.split(","))] if given.on else [names - {name} for name in sorted(names)]
    ):
        settings = chosen([each for each in every if each.task.dataset in on])
        found = measured(every, settings)
        table = found.pivot_table("accuracy", "dataset", "kind")
        table["worst gain"] = found.groupby("dataset").gain.min()
        table["lose over 2"] = (found.gain < -2).groupby(found.dataset).sum()
        print(f"Chosen on {sorted(on)}:", settings.model_dump(include=set(RANGES)))
        print(table.round(1), flush=True)


if __name__ == "__main__":
    main()
