"""Accuracy and honesty of `mldan adapt`, on targets of the kinds that users have.

    python benchmarks/adapt_accuracy.py DATASET... [--study targets labels unknown]

A dataset is a folder of domains, each a folder of classes. Targets are flattened and renamed.
"""

import argparse
import contextlib
import io
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import expit
from shifts import TARGETS, Labelled, Task, of_classes, tasks
from sklearn.linear_model import LogisticRegression

from mldan.adapt import Options
from mldan.adapt.asking import worth_labelling
from mldan.adapt.findings import Findings
from mldan.adapt.pipeline import investigate
from mldan.adapt.signals import Signals
from mldan.cli.options import assignments
from mldan.methods.settling import cluster_trust

ASKED, BINS = 20, 10
# The usual open-set split of Office-31, by the classes' places in the alphabet.
KNOWN = [0, 1, 5, 10, 11, 12, 15, 16, 17, 22]
UNKNOWN = [19, 20, 21, 23, 24, 25, 26, 27, 28, 29, 30]


def adapted(
    source: Labelled, target: Labelled, options: Options, given: Sequence[int] = ()
) -> Findings:
    """`given` are the places in `target` of the images whose labels train."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        root = Path(scratch)
        (root / "target").mkdir()
        renamed = [
            (root / "target" / f"{n}{path.suffix}", label) for n, (path, label) in enumerate(target)
        ]
        for (link, _), (path, _) in zip(renamed, target, strict=True):
            link.symlink_to(path)
        files = {"source": source, "labels": renamed, "given": [renamed[n] for n in given]}
        for name, rows in files.items():
            (root / name).write_text("".join(f"{path},{label}\n" for path, label in rows))
        options = replace(options, train_labels=[root / "given"] * bool(given))
        return investigate([root / "source"], root / "target", options, root / "labels")


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    bins = (confidence * BINS).clip(0, BINS - 1).astype(int)
    return 100 * np.abs(np.bincount(bins, confidence - right)).sum() / len(right)


def outcome(task: Task, options: Options) -> dict[str, object]:
    found = adapted(task.source, task.target, options)
    view, truth, right = found.view, found.truth, found.right(found.kept)
    plain = LogisticRegression().fit(view.source, view.source_labels)
    return {
        **{"dataset": task.dataset, "task": task.name, "kind": task.kind},
        "regression": 100 * plain.score(view.target[truth.images], truth.labels),
        "source-only": found.target_accuracy(found.baseline),
        "adapt": found.target_accuracy(found.kept),
        "calibration": calibration_error(found.probabilities.max(1)[truth.images], right),
        # As a user without labels would see it.
        **replace(found, truth=None).verdict._asdict(),
        **found.signals._asdict(),
        "blind": cluster_trust(view.purity) < 1,
        "on known": np.average(right, weights=found.known[truth.images]),
    }


def targets(every: list[Task], options: Options) -> pd.DataFrame:
    found = pd.DataFrame([outcome(task, options) for task in every])
    found["gain"] = found.adapt - found["source-only"]
    columns = ["regression", "source-only", "adapt"]
    print(found.groupby(["dataset", "kind"])[columns].mean().round(1))
    print(found.nsmallest(5, "gain")[["dataset", "task", "kind", "gain"]].round(1))
    usable, good = found[found.verdict == "usable"], found[found.adapt > 85]
    print(
        f"{len(found)} tasks; {(found.gain < -2).sum()} lose over 2 points.\n"
        f"Usable: {len(usable)}, calibration error {usable.calibration.mean():.1f}, and "
        f"at worst {(usable.adapt - usable.low).min():+.1f} from the interval's low end.\n"
        f"Usable among the {len(good)} above 85%: {(good.verdict == 'usable').sum()}. "
        f"Within the interval: {found.adapt.between(found.low, found.high).sum()}."
    )
    refit_estimate(found[~found.blind])
    return found


def refit_estimate(found: pd.DataFrame) -> None:
    """The coefficients of adapt/verdict.py, and their error on a dataset that they did not see."""
    inputs = np.c_[np.ones(len(found)), found[list(Signals._fields)]]
    wanted = found["on known"].to_numpy()

    def fitted(rows: np.ndarray) -> np.ndarray:
        def misses(weights: np.ndarray) -> np.ndarray:
            return np.r_[expit(inputs[rows] @ weights) - wanted[rows], 0.02 * weights[1:]]

        lowest = [-np.inf] + [0] * len(Signals._fields)
        return least_squares(misses, np.ones(inputs.shape[1]), bounds=(lowest, np.inf)).x

    print("The estimate's coefficients:", fitted(np.ones(len(found), bool)).round(2))
    for name in found.dataset.unique() if found.dataset.nunique() > 1 else ():
        own = (found.dataset == name).to_numpy()
        error = 100 * (expit(inputs[own] @ fitted(~own)) - wanted[own])
        print(
            f"  Fitted without {name}: off by {np.abs(error).mean():.1f}, bias {error.mean():+.1f}"
        )


def labels(every: list[Task], options: Options) -> pd.DataFrame:
    rows = []
    for task in every:
        before = adapted(task.source, task.target, options)
        pictures, rng = before.domains.target, np.random.default_rng(options.seed)
        asked = worth_labelling(before.view, before.kept.target.probabilities, ASKED, ())
        row = {"dataset": task.dataset, "task": task.name}
        for name, images in (("asked", asked), ("random", rng.choice(len(pictures), ASKED, False))):
            after = adapted(
                task.source, task.target, options, [int(pictures[n].path.stem) for n in images]
            )
            row[name] = after.target_accuracy(after.kept)
            # On the same images.
            row[f"before {name}"] = replace(before, truth=after.truth).target_accuracy(before.kept)
        rows.append(row)
    found = pd.DataFrame(rows)
    print(found.round(1), found.groupby("dataset").mean(numeric_only=True).round(1), sep="\n")
    return found


def unknown(every: list[Task], options: Options) -> pd.DataFrame:
    rows = []
    for task in every:
        closed = adapted(task.source, task.target, replace(options, unknown=True))
        without = 100 * closed.truth.right(closed.kept.target.labels, -1).mean()
        row = {
            "dataset": task.dataset,
            "task": task.name,
            "cost": without - closed.target_accuracy(closed.kept),
        }
        classes = np.array(closed.domains.classes)
        office = len(classes) == len(KNOWN + UNKNOWN) + 10
        known, others = (KNOWN, UNKNOWN) if office else np.array_split(range(len(classes)), 2)
        if len(known) > 1:
            source = of_classes(task.source, classes[known].tolist())
            target = of_classes(task.target, classes[[*known, *others]].tolist())
            found = adapted(source, target, replace(options, unknown=True))
            by_class = pd.Series(found.right(found.kept)).groupby(found.truth.labels).mean()
            of_known, of_unknown = by_class.drop(-1).mean(), by_class[-1]
            row["H-score"] = 200 * of_known * of_unknown / (of_known + of_unknown)
        rows.append(row)
    found = pd.DataFrame(rows)
    print(found.round(1), found.groupby("dataset").mean(numeric_only=True).round(1), sep="\n")
    return found


def main() -> None:
    studies = {study.__name__: study for study in (targets, labels, unknown)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--study", nargs="+", choices=studies, default=list(studies))
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--backbone", default=Options.backbone)
    parser.add_argument("--size", type=int)
    parser.add_argument("--flips", action="store_true")
    parser.add_argument("--method")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", type=Path, help="A folder for each task's figures.")
    given = parser.parse_args()
    options = Options(
        backbone=given.backbone,
        size=given.size,
        flips=given.flips,
        method=given.method,
        settings=assignments(given.set),
        seed=given.seed,
    )
    for name in given.study:
        kinds = given.targets if name == "targets" else ["whole"]
        found = studies[name](list(tasks(given.datasets, kinds, [given.seed])), options)
        if given.csv:
            found.to_csv(given.csv / f"{name}.csv")


if __name__ == "__main__":
    main()
