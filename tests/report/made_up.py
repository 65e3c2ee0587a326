"""Made-up records, stored as training would store them, and readers of what a build wrote."""

import csv
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mldan.files import write_if_changed
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.records.results import Results
from mldan.records.schema import EvaluationRecord, RunRecord
from mldan.report.analysis.summary import summary_csv
from mldan.report.parts import own_part, report_parts
from mldan.stages.report import write_outdated

CLASSES = ["back_pack", "bike", "desk_chair", "mug", "phone", "ruler"]
PROVENANCE = {
    "commit": "abc1234",
    "versions": {"torch": "2.11.0"},
    "device": "cpu",
    "precision": "fp32",
    "threads": 1,
    "seconds": 4.0,
    "finished": "2026-01-01T00:00:00Z",
}
DIVERGED = {"divergence": {"step": 7, "term": "triplet"}, "accuracy": None, "history": []}


def plausible(run: Run) -> float:
    """ML-DAN ahead, tasks of unlike difficulty, and some noise."""
    lead = {"source-only": 0, "ml-dan": 8}.get(run.method, random.Random(run.method).uniform(1, 7))
    noise = random.Random(f"{run} {run.name}").gauss(0, 0.6)
    return random.Random(run.task).uniform(60, 90) + lead + noise


class Built(NamedTuple):
    filled: int
    missing: int
    diverged: int
    hints: list[str]


class MadeUpStudy:
    def __init__(self, root: Path, preset: str = "frozen", **settings) -> None:
        folders = {f"{name}_dir": root / name for name in ("data", "cache", "results", "report")}
        self.plan = Plan(Study(preset=preset, **folders, **settings))
        self.report = root / "report" / preset
        self.classes = CLASSES
        self.data = "d" * 64

    def tables(self, *names: str):
        return [self.plan.tables[name] for name in names] or list(self.plan.tables.values())

    def train(
        self,
        *names: str,
        accuracy: Callable[[Run], float] = plausible,
        only: Callable[[Run], bool] = lambda run: True,
        changes: Callable[[Run], dict] = lambda run: {},
        code: str | None = None,
    ) -> "MadeUpStudy":
        results = Results(self.plan.study)
        for run in filter(only, runs_of(self.tables(*names), wanted=True)):
            path = results.new_run_path(run, self.data)
            record = RunRecord.model_validate(self._record(run, accuracy(run)) | changes(run))
            _store(
                record, path.with_name(path.name.replace(run.code_digest, code or run.code_digest))
            )
        return self

    def evaluate(self, *names: str, result: Callable[..., dict] | None = None) -> "MadeUpStudy":
        results = Results(self.plan.study)
        for evaluation in evaluations_of(self.tables(*names)):
            if results.can_evaluate(evaluation):
                path = results.file(evaluation) or results.new_evaluation_path(evaluation)
                found = self._result(evaluation, results.record(evaluation.run).accuracy)
                record = {
                    "run": evaluation.run.name,
                    "settings": evaluation.settings,
                    "code": evaluation.code_digest,
                    "provenance": PROVENANCE,
                    evaluation.kind: found | (result(evaluation) if result else {}),
                }
                _store(EvaluationRecord.model_validate(record), path)
        return self

    def build(self, *names: str, page: bool = False):
        """As the last three stages and the end of a call do."""
        tables, study = self.tables(*names), self.plan.study
        parts = report_parts(self.plan, tables, page)
        write_outdated(self.plan, parts)
        write_if_changed(Results(study).root / "summary.csv", summary_csv(self.plan))
        cells = zip(*(own_part(study, table).stamp().cells for table in tables), strict=True)
        return Built(*map(sum, cells), [hint for part in parts for hint in part.stamp().hints])

    def text(self, file: str) -> str:
        return (self.report / file).read_text(encoding="utf-8")

    def cells(self, name: str, folder: str = "tables") -> dict[tuple[str, str], dict[str, str]]:
        rows = read_csv(self.report / folder / f"{name}.csv")
        return {(row["row"], row["column"]): row for row in rows}

    def _record(self, run: Run, accuracy: float) -> dict:
        rng = random.Random(f"{run} {run.name}")
        steps = [run.settings.steps * k // 4 for k in range(1, 5)]
        scores = {"source_validation": None, "information": 1, "bnm": 1, "class_ami": 1}
        return {
            "preset": self.plan.study.preset,
            **{key: getattr(run, key) for key in ("dataset", "task", "method", "seed")},
            "metric": "overall",
            "settings": run.settings.model_dump(mode="json"),
            "digests": {
                "settings": run.settings_digest,
                "code": run.code_digest,
                "data": self.data,
                "pretrained": run.pretrained,
            },
            "provenance": PROVENANCE,
            "seconds_per_step": 0.004,
            "accuracy": accuracy,
            "mean_class_accuracy": accuracy + 1,
            "target_batch_norm_accuracy": accuracy + 0.5,
            "class_accuracy": {name: accuracy + rng.gauss(0, 6) for name in self.classes},
            "confusions": [
                {"true": self.classes[0], "predicted": self.classes[1], "count": 9, "example": 1}
            ],
            "history": [
                {"step": step, "accuracy": accuracy - behind, **scores}
                for step, behind in zip(steps, (6, 2, 1, 0), strict=True)
            ],
            "losses": {"source": [2.0, 0.5, 0.2, 0.1], "domain": [None, 0.6, 0.65, 0.69]},
            "traces": [
                {
                    "mean_margin": 7 + k / 4,
                    "pairs": [
                        {"classes": [i, i + 1], "count": (9 - i) * k, "margin": 6 + i + 1 / k}
                        for i in range(min(5, len(self.classes) - 1))
                    ],
                }
                for k in (range(1, 5) if run.method == "ml-dan" else ())
            ],
        }

    def _result(self, evaluation, accuracy: float) -> dict:
        rng = random.Random(str(evaluation))
        if evaluation.kind == "noise":
            levels = [
                {"level": x, "accuracy": accuracy - 4 * x, "random_noise_accuracy": accuracy - x}
                for x in evaluation.noise.levels
            ]
            return {"images": 250, "levels": levels}
        if evaluation.kind == "distance":
            return {
                "label": self.classes[0],
                "confused": self.classes[1],
                "anchor": 1,
                "farthest_positive": {"index": 2, "label": self.classes[0], "distance": 0.625},
                "nearest_negative": {"index": 3, "label": self.classes[1], "distance": 0.25},
                "anchors": 9,
                "mean_farthest_positive": rng.uniform(0.5, 0.6),
                "mean_nearest_negative": rng.uniform(0.2, 0.3),
            }
        labels = [i % len(self.classes) for i in range(300)]
        return {
            "points": [(rng.gauss(k % 3, 0.2), rng.gauss(k // 3, 0.2)) for k in labels],
            "labels": labels,
            "is_target": [i >= 150 for i in range(300)],
            "affinity": [
                [0 if j % 7 == 0 else 1 if i // 4 == j // 4 else -1 for j in range(24)]
                for i in range(24)
            ],
        }


def _store(record, path: Path) -> None:
    # Without the fsync of `write_record`, which would be most of these tests' time.
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(record.model_dump_json(), encoding="utf-8")


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
