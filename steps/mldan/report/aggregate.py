"""From records to a cell: per seed the mean over tasks, then the mean and spread over seeds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean, stdev

from mldan.errors import UserError
from mldan.plan.planner import Plan
from mldan.plan.runs import Evaluation, Run
from mldan.plan.tables import Cell
from mldan.store.records import EvaluationRecord, Provenance, RunRecord
from mldan.store.results import Results, StoredRun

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
    by_seed: dict[int, float] = field(default_factory=dict)
    seeds_diverged: int = 0
    # Why seeds are missing, and what a reader must know of those that are there.
    gaps: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    # The samples behind `by_seed`.
    samples: list[Sample] = field(default_factory=list)

    @property
    def n(self) -> int:
        return len(self.by_seed)

    @property
    def mean(self) -> float | None:
        return fmean(self.by_seed.values()) if self.by_seed else None

    @property
    def std(self) -> float | None:
        return stdev(self.by_seed.values()) if self.n > 1 else None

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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


class Evidence:
    """The records that answer a plan, each read once."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.results = Results(plan.study)
        self._of_any_code = Results(plan.study.model_copy(update={"accept_code": True}))
        self._evaluations: dict[Evaluation, EvaluationRecord | None] = {}
        self._stored: dict[Run, StoredRun | None] = {}

    def stored(self, run: Run) -> StoredRun | None:
        if run not in self._stored:
            self._stored[run] = self.results.stored(run)
        return self._stored[run]

    def record(self, run: Run) -> RunRecord | None:
        stored = self.stored(run)
        return stored.record if stored else None

    def evaluation(self, evaluation: Evaluation) -> EvaluationRecord | None:
        if evaluation not in self._evaluations:
            self._evaluations[evaluation] = self.results.evaluation(evaluation)
        return self._evaluations[evaluation]

    def why_missing(self, run: Run) -> str:
        return OTHER_CODE if self.results.made_by_other_code(run) else NOT_RUN

    def aggregate(self, cell: Cell, measure: Measure) -> Measured:
        seeds = sorted({run.seed for run in cell.runs})
        measured = Measured(len(seeds))
        if cell.column.left_out:
            measured.gaps = [f"{', '.join(cell.column.left_out)} left out by datasets="]
            return measured
        self._refuse_unlike_runs(cell.runs)
        work = list(zip(cell.runs, cell.evaluations or [None] * len(cell.runs), strict=True))
        used = []
        for seed in seeds:
            of_seed = [(run, evaluation) for run, evaluation in work if run.seed == seed]
            if any((record := self.record(run)) and record.divergence for run, _ in of_seed):
                measured.seeds_diverged += 1
                continue
            samples = [self._sample(run, evaluation) for run, evaluation in of_seed]
            values = [sample if isinstance(sample, str) else measure(sample) for sample in samples]
            if gaps := [value for value in values if isinstance(value, str)]:
                measured.gaps = distinct([*measured.gaps, *gaps])
                continue
            measured.by_seed[seed] = fmean(map(float, values))
            measured.samples += [sample for sample in samples if isinstance(sample, Sample)]
            used += of_seed
        tasks = distinct(run.task for run in cell.runs)
        begun = {run.task for run in cell.runs if self.stored(run)}
        if begun and (untouched := [task for task in tasks if task not in begun]):
            measured.gaps.append(f"no run of {', '.join(untouched)}")
        measured.caveats = [*_mixed_environments(measured.samples), *self._earlier_code(used)]
        return measured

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
        return OTHER_CODE if self._of_any_code.evaluation(evaluation) else "not evaluated yet"

    def _refuse_unlike_runs(self, runs: Iterable[Run]) -> None:
        first: dict[tuple[str, str], StoredRun] = {}
        for run in runs:
            if not (stored := self.stored(run)):
                continue
            record = stored.record
            held = f"{record.dataset} {record.task} {record.method} seed {record.seed}"
            if held != str(run):
                raise UserError(f"{stored.path} holds {held}, not {run}. Delete it to redo it.")
            other = first.setdefault((run.dataset, run.task), stored)
            ours, theirs = _conditions(record), _conditions(other.record)
            if unlike := sorted(key for key in ours | theirs if ours.get(key) != theirs.get(key)):
                raise UserError(
                    f"Runs of one cell may differ only in seed, but {other.path} and {stored.path} "
                    f"differ in {', '.join(unlike)}. Delete the wrong one to redo it."
                )

    def _earlier_code(self, work: list[tuple[Run, Evaluation | None]]) -> list[str]:
        made: list[Provenance] = []
        for run, evaluation in work:
            if (stored := self.stored(run)) and stored.code != run.code_digest:
                made.append(stored.record.provenance)
            record = self.evaluation(evaluation) if evaluation else None
            if evaluation and record and record.code != evaluation.code_digest:
                made.append(record.provenance)
        commits = sorted({provenance.commit or "unknown" for provenance in made})
        return [f"accepted from earlier code, commit {', '.join(commits)}"] if commits else []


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
