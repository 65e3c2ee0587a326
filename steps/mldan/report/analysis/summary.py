"""The runs behind a report: how each differs from its method's recipe, and how to repeat it."""

import json
import shlex
from functools import lru_cache
from typing import Any

from mldan.csv_files import csv_text
from mldan.plan.planner import Plan, runs_of
from mldan.plan.runs import Run
from mldan.plan.sweeps import assignment
from mldan.records.results import Results
from mldan.report.analysis.protocol import other_weights, protocol_of

SUMMARY_FIELDS = (
    *("dataset", "task", "method", "seed", "accuracy", "variant", "tables", "metric"),
    *("overall_accuracy", "mean_class_accuracy", "diverged", "steps", "seconds", "device"),
    *("precision", "torch", "commit", "protocol", "record", "command"),
)


@lru_cache(maxsize=1024)
def _usual_settings(plan: Plan, dataset: str, task: str, method: str) -> dict[str, Any]:
    return plan.run(dataset, task, method, plan.seeds[0]).settings.model_dump(mode="json")


def variant(plan: Plan, run: Run, also: frozenset[str] = frozenset()) -> list[str]:
    """The settings that a table changed for this run, and those named in `also`."""
    usual = _usual_settings(plan, run.dataset, run.task, run.method)
    return [
        assignment(key, value)
        for key, value in run.settings.model_dump(mode="json").items()
        if value != usual.get(key) or key in also
    ]


def command(plan: Plan, run: Run) -> str:
    words = ["mldan", "train", "--preset", plan.study.preset, "--dataset", run.dataset]
    words += ["--task", run.task, "--method", run.method, "--seed", str(run.seed)]
    # The study's `set` may have come from the command line, which `mldan train` will not see.
    for change in variant(plan, run, also=frozenset(plan.study.set)):
        words += ["--set", change]
    if (backbone := run.settings.backbone) in other_weights(plan):
        words += [
            "--config",
            f"weights={json.dumps({backbone: str(plan.study.weights[backbone])})}",
        ]
    if own := plan.study.benchmarks.get(run.dataset):
        described = own.model_dump(
            mode="json", include={"domains", "tests", "layouts"}, exclude_defaults=True
        )
        words += ["--config", f"benchmarks={json.dumps({run.dataset: described})}"]
    return shlex.join(words)


def summary_csv(plan: Plan) -> str:
    results = Results(plan.study)
    standing = protocol_of(plan).standing
    tables: dict[Run, list[str]] = {}
    for table in plan.tables.values():
        for run in (*runs_of([table]), *table.further_runs):
            tables.setdefault(run, []).append(table.name)
    rows: list[dict[str, Any]] = []
    for run, names in tables.items():
        if not (stored := results.stored(run)):
            continue
        record, provenance = stored.record, stored.record.provenance
        divergence = record.divergence
        rows.append(
            record.model_dump(include=set(SUMMARY_FIELDS))
            | provenance.model_dump(include=set(SUMMARY_FIELDS))
            | {
                "variant": " ".join(variant(plan, run)),
                "tables": " ".join(names),
                "diverged": divergence and f"{divergence.term} at step {divergence.step}",
                "steps": run.settings.steps,
                "torch": provenance.versions.get("torch"),
                "protocol": standing,
                "record": stored.path.relative_to(results.root).as_posix(),
                "command": command(plan, run),
            }
        )
    order = ("dataset", "task", "method", "variant", "seed")
    return csv_text(SUMMARY_FIELDS, sorted(rows, key=lambda row: [row[key] for key in order]))
