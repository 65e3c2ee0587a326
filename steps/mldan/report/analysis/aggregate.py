"""From records to a cell: per seed the mean over tasks, then the mean and spread over seeds."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import groupby

import pandas as pd

from mldan.console import counted, distinct
from mldan.errors import UserError
from mldan.plan.planner import Plan
from mldan.plan.runs import Evaluation, Run
from mldan.plan.tables import Cell
from mldan.records.results import Results, Stored
from mldan.records.schema import EvaluationRecord, Provenance, RunRecord
from mldan.report.analysis.selection import merit

NOT_RUN = "not run yet"
OTHER_CODE = "made by other code, which accept_code=true would reuse"


@dataclass(frozen=True)
class Sample:
    """One finished run and, in the tables that need one, its evaluation."""

    run: Run
    record: RunRecord
    evaluation: EvaluationRecord | None


# Gives a sample's number, or the reason why it has none.
Measure = Callable[[Sample], float | str]


@dataclass
class Measured:
    seeds_planned: int
    by_seed: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    seeds_diverged: int = 0
    # Why seeds are missing, and what a reader must know of those that are there.
    gaps: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    # The samples behind `by_seed`.
    samples: list[Sample] = field(default_factory=list)

    @property
    def n(self) -> int:
        return len(self.by_seed)

    @cached_property
    def mean(self) -> float | None:
        return float(self.by_seed.mean()) if self.n else None

    @cached_property
    def std(self) -> float | None:
        return float(self.by_seed.std()) if self.n > 1 else None

    @property
    def seed_count(self) -> str:
        count = f"{self.n} of {counted(self.seeds_planned, 'seed')}"
        return f"{count}, {self.seeds_diverged} diverged" if self.seeds_diverged else count

    @property
    def notes(self) -> list[str]:
        """Everything but divergence, which the cell itself shows."""
        if not self.gaps:
            return self.caveats
        state = self.seed_count if self.n else "missing"
        return [f"{state}: {'; '.join(self.gaps)}", *self.caveats]


class Evidence:
    """The records that answer a plan, each read once."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.results = Results(plan.study)
        self.stored = cache(self.results.stored)
        self.evaluation = cache(self.results.evaluation)
        self._lacking_seeds = cache(self._find_lacking_seeds)

    def record(self, run: Run) -> RunRecord | None:
        stored = self.stored(run)
        return stored.record if stored else None

    def why_missing(self, run: Run) -> str:
        if run.fault:
            return run.fault
        return OTHER_CODE if self.results.made_by_other_code(run) else NOT_RUN

    def chosen(self, cell: Cell) -> Cell:
        """A choosing row's cell with one run for each task and seed. No choice is made while a
        candidate is missing: that one stands for them."""
        if not (choice := cell.row.choice):
            return cell

        def rank(run: Run) -> float:
            record = self.record(run)
            return merit(choice, cell.column.selection, record) if record else math.inf

        rivals = groupby(cell.runs, lambda run: (run.dataset, run.task, run.seed))
        return replace(cell, runs=tuple(max(runs, key=rank) for _, runs in rivals))

    def aggregate(self, cell: Cell, measure: Measure) -> Measured:
        cell = self._with_further_seeds(cell)
        if not cell.row.choice:  # Seeds may choose different values, whose own cells are checked.
            self._refuse_unlike_runs(cell.runs)
        cell = self.chosen(cell)
        work = list(zip(cell.runs, cell.evaluations or [None] * len(cell.runs), strict=True))
        diverged = {run.seed for run in cell.runs if (r := self.record(run)) and r.divergence}
        work = sorted((w for w in work if w[0].seed not in diverged), key=lambda w: w[0].seed)
        samples = [self._sample(run, evaluation) for run, evaluation in work]
        values = [sample if isinstance(sample, str) else measure(sample) for sample in samples]
        numbers = [None if isinstance(value, str) else value for value in values]
        by_task = pd.Series(numbers, index=[run.seed for run, _ in work], dtype=float)
        by_seed = by_task.groupby(level=0).mean(skipna=False).dropna()
        complete = set(by_seed.index)
        used = [s for s in samples if isinstance(s, Sample) and s.run.seed in complete]
        return Measured(
            len({run.seed for run in cell.runs}),
            by_seed,
            len(diverged),
            self._gaps(cell, [value for value in values if isinstance(value, str)]),
            _mixed_environments(used)
            + self._earlier_code(w for w in work if w[0].seed in complete),
            used,
        )

    def _with_further_seeds(self, cell: Cell) -> Cell:
        """Those that the whole table has, so that its rows can be compared."""
        shown = (run for run in cell.further if run.seed not in self._lacking_seeds(cell.table))
        return replace(cell, runs=(*cell.runs, *shown))

    def _find_lacking_seeds(self, table: str) -> set[int]:
        return {run.seed for run in self.plan.tables[table].further_runs if not self.stored(run)}

    def _gaps(self, cell: Cell, reasons: list[str]) -> list[str]:
        if left_out := ", ".join(cell.column.left_out):
            reasons = [f"{left_out} left out by datasets=" if r == NOT_RUN else r for r in reasons]
        begun = {run.task for run in cell.runs if self.stored(run)}
        if begun and (untouched := distinct(r.task for r in cell.runs if r.task not in begun)):
            reasons.append(f"no run of {', '.join(untouched)}")
        return distinct(reasons)

    def _sample(self, run: Run, evaluation: Evaluation | None) -> Sample | str:
        record = self.record(run)
        if record is None:
            return self.why_missing(run)
        if evaluation is None:
            return Sample(run, record, None)
        if evaluated := self.evaluation(evaluation):
            return Sample(run, record, evaluated)
        if not self.results.is_pending(evaluation):
            return "the first row's run diverged or confused no classes, so there is no anchor"
        return OTHER_CODE if self.results.made_by_other_code(evaluation) else "not evaluated yet"

    def _refuse_unlike_runs(self, runs: Iterable[Run]) -> None:
        first: dict[tuple[str, str], Stored[RunRecord]] = {}
        for run in runs:
            if not (stored := self.stored(run)):
                continue
            record = stored.record
            held = f"{record.dataset} {record.task} {record.method} seed {record.seed}"
            if held != str(run):
                raise UserError(f"{stored.path} holds {held}, not {run}. Delete it to redo it.")
            other = first.setdefault((run.dataset, run.task), stored)
            # A record from before a setting existed lacks it.
            ours, theirs = _conditions(record), _conditions(other.record)
            if unlike := sorted(k for k in ours.keys() & theirs.keys() if ours[k] != theirs[k]):
                raise UserError(
                    f"Runs of one cell may differ only in seed, but {other.path} and {stored.path} "
                    f"differ in {', '.join(unlike)}. Delete the wrong one to redo it."
                )

    def _earlier_code(self, work: Iterable[tuple[Run, Evaluation | None]]) -> list[str]:
        commits = set()
        for run, evaluation in work if self.plan.study.accept_code else ():
            evaluated = evaluation and self.results.stored_evaluation(evaluation)
            for stored, item in (self.stored(run), run), (evaluated, evaluation):
                if stored and item and not stored.is_of_current_code(item):
                    commits.add(stored.record.provenance.commit or "unknown")
        return (
            [f"accepted from earlier code, commit {', '.join(sorted(commits))}"] if commits else []
        )


def _conditions(record: RunRecord) -> dict[str, object]:
    return record.settings | {
        "data": record.digests.data,
        "pretrained weights": record.digests.pretrained,
        "metric": record.metric,
    }


def environment(provenance: Provenance) -> str:
    torch = provenance.versions.get("torch", "unknown")
    return f"{provenance.device}, {provenance.precision}, torch {torch}"


def _mixed_environments(samples: list[Sample]) -> list[str]:
    found = sorted({environment(sample.record.provenance) for sample in samples})
    return [f"mixes environments: {' and '.join(f'({e})' for e in found)}"] if found[1:] else []
