"""Where a study's results lie, and which of them answer what was planned.

A record's file name is its identity: method, seed, and the digests of settings, code and data. So
timestamps never matter, and result folders from several machines merge by copying.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mldan.plan.code import short_hash
from mldan.plan.runs import Evaluation, Run
from mldan.plan.study import Study
from mldan.store.manifest import digest_on_disk
from mldan.store.records import Confusion, EvaluationRecord, RunRecord, read_record

RECORD_NAMES = "[!.]*.????????.????????.*.json"


@dataclass
class StoredRun:
    """`<run name>.<code>.<data>.<take>.json`. A later take is one made to regain lost weights."""

    path: Path

    def __post_init__(self) -> None:
        self.name, self.code, self.data, take = self.path.stem.split(".")
        self.take = int(take)

    @cached_property
    def record(self) -> RunRecord:
        return read_record(RunRecord, self.path)


class Results:
    """A view of the results folder. It lists each folder once: make a new one to look again."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.root = study.results_dir / study.preset
        self.work_dir = self.root / "work"
        self._tasks: dict[tuple[str, str], dict[str, list[StoredRun]]] = {}

    def stored(self, run: Run) -> StoredRun | None:
        takes = self._takes(run)
        if current := [take for take in takes if take.code == run.code_digest]:
            return max(current, key=lambda stored: stored.take)
        return max(takes, key=_finished, default=None) if self.study.accept_code else None

    def record(self, run: Run) -> RunRecord | None:
        stored = self.stored(run)
        return stored.record if stored else None

    def sample(self, most: int) -> list[RunRecord]:
        """Records of any settings, code and data, spread over the whole folder."""
        files = sorted((self.root / "runs").glob(f"*/*/{RECORD_NAMES}"))
        return [read_record(RunRecord, path) for path in files[:: len(files) // most + 1]]

    def made_by_other_code(self, run: Run) -> bool:
        """Whether `accept_code=true` would find a record that is now passed over."""
        return self.stored(run) is None and bool(self._takes(run))

    def new_run_path(self, run: Run, data_digest: str) -> Path:
        take = 1 + max((t.take for t in self._takes(run) if t.code == run.code_digest), default=0)
        name = f"{run.name}.{run.code_digest}.{data_digest[:8]}.{take}.json"
        return self.root / "runs" / run.dataset / run.task / name

    def checkpoint_path(self, run_path: Path) -> Path:
        return self._beside(run_path, "checkpoints").with_suffix(".safetensors")

    def run_work_dir(self, run: Run) -> Path:
        """Holds a run's lock and resume state. Snakemake does not know it, so never clears it."""
        return self.work_dir / "runs" / run.dataset / run.task / run.name

    def confusion(self, evaluation: Evaluation) -> Confusion | None:
        """The pair of classes, and the anchor, that a distance evaluation examines."""
        record = self.record(evaluation.reference) if evaluation.reference else None
        return record.confusions[0] if record and record.confusions else None

    def evaluation_path(self, evaluation: Evaluation) -> Path | None:
        """Where the evaluation is or will be. None while its runs give nothing to evaluate."""
        stored, confusion = self.stored(evaluation.run), self.confusion(evaluation)
        if not stored or stored.record.divergence or (evaluation.reference and not confusion):
            return None
        settings = short_hash([evaluation.settings, confusion and confusion.model_dump()])
        folder = self._beside(stored.path, "evaluations").parent
        prefix = f"{stored.path.stem}.{evaluation.kind}-{settings}"
        path = folder / f"{prefix}.{evaluation.code_digest}.json"
        if self.study.accept_code and not path.exists():
            return min(folder.glob(f"{prefix}.*.json"), default=path)
        return path

    def evaluation(self, evaluation: Evaluation) -> EvaluationRecord | None:
        path = self.evaluation_path(evaluation)
        return read_record(EvaluationRecord, path) if path and path.exists() else None

    def is_pending(self, work: Run | Evaluation) -> bool:
        if isinstance(work, Run):
            return self.stored(work) is None
        if any(run and self.is_pending(run) for run in (work.run, work.reference)):
            return True
        path = self.evaluation_path(work)
        return path is not None and not path.exists()

    def _beside(self, run_path: Path, folder: str) -> Path:
        return self.root / folder / run_path.relative_to(self.root / "runs")

    def _takes(self, run: Run) -> list[StoredRun]:
        """Every record of these settings on the current data."""
        key = (run.dataset, run.task)
        if key not in self._tasks:
            files = (self.root / "runs").joinpath(*key).glob(RECORD_NAMES)
            found = [StoredRun(path) for path in files if path.stem.rpartition(".")[2].isdigit()]
            data = digest_on_disk(self.study, run.dataset, run.domains)
            if data is None and len({stored.data for stored in found}) > 1:
                # With no data on disk, the data that was last trained on counts.
                data = max(found, key=_finished).data
            self._tasks[key] = {}
            for stored in found:
                if data is None or data.startswith(stored.data):
                    self._tasks[key].setdefault(stored.name, []).append(stored)
        return self._tasks[key].get(run.name, [])


def _finished(stored: StoredRun) -> float:
    return stored.record.provenance.finished.timestamp()
