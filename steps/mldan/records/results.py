"""Where a study's results lie, and which of them answer what was planned.

A record's file name is its identity: method, seed, and the digests of settings, code and data. So
timestamps never matter, and result folders from several machines merge by copying.
"""

import platform
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from mldan.datasets.manifest import digest_on_disk
from mldan.files import file_digest
from mldan.plan import code
from mldan.plan.ledger import GPU, ledger
from mldan.plan.runs import Evaluation, Run
from mldan.plan.study import Study
from mldan.records.schema import Confusion, EvaluationRecord, RunRecord, read_record

# A version is 1 unless the work was done again. The writer's tag follows it.
_VERSION = r"\.(?P<version>\d+)(-\w+)?"
RUN_NAME = re.compile(rf"(?P<name>[^.]+)\.(?P<code>\w{{8}})\.(?P<data>\w{{8}}){_VERSION}\.json")
EVALUATION_NAME = re.compile(rf"(?P<name>[^.].+-\w{{8}})\.(?P<code>\w{{8}})({_VERSION})?\.json")


class Stored[Record: (RunRecord, EvaluationRecord)]:
    """One record's file."""

    def __init__(self, model: type[Record], path: Path, parts: dict[str, str]) -> None:
        self._model: type[Record] = model
        self.path = path
        self.name, self.code, self.data = parts["name"], parts["code"], parts.get("data", "")
        self.version = int(parts["version"] or 1)

    @cached_property
    def record(self) -> Record:
        return read_record(self._model, self.path)

    def is_of_current_code(self, work: Run | Evaluation) -> bool:
        made, counts = self.record.provenance, ledger().counts
        return counts(work.subject, self.code, work.code_digest) and (
            not made.on_gpu or counts(GPU, made.gpu_code, code.digest(code.GPU_ONLY))
        )


class Results:
    """A view of the results folder. It lists each folder once: make a new one to look again."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.root = study.results_dir / study.preset
        self._runs: dict[tuple[str, str], dict[str, list[Stored[RunRecord]]]] = {}
        self._evaluations: dict[tuple[str, str], dict[str, list[Stored[EvaluationRecord]]]] = {}

    def stored(self, run: Run) -> Stored[RunRecord] | None:
        return self._chosen(run, self._versions(run))

    def stored_evaluation(self, evaluation: Evaluation) -> Stored[EvaluationRecord] | None:
        return self._chosen(evaluation, self._evaluated(evaluation))

    def file(self, work: Run | Evaluation) -> Path | None:
        stored = self.stored(work) if isinstance(work, Run) else self.stored_evaluation(work)
        return stored.path if stored else None

    def record(self, run: Run) -> RunRecord | None:
        stored = self.stored(run)
        return stored.record if stored else None

    def evaluation(self, evaluation: Evaluation) -> EvaluationRecord | None:
        stored = self.stored_evaluation(evaluation)
        return stored.record if stored else None

    def sample(self, most: int) -> list[RunRecord]:
        """Records of any settings, code and data, spread over the whole folder."""
        files = sorted(p for p in self.root.glob("runs/*/*/*") if RUN_NAME.fullmatch(p.name))
        return [read_record(RunRecord, path) for path in files[:: len(files) // most + 1]]

    def made_by_other_code(self, work: Run | Evaluation) -> bool:
        """Whether `accept_code=true` would find a record that is now passed over."""
        versions = self._versions(work) if isinstance(work, Run) else self._evaluated(work)
        return bool(versions) and self.file(work) is None

    def is_pending(self, work: Run | Evaluation) -> bool:
        if isinstance(work, Run):
            return self.stored(work) is None
        if any(run and self.is_pending(run) for run in (work.run, work.reference)):
            return True
        return self.can_evaluate(work) and self.file(work) is None

    def can_evaluate(self, evaluation: Evaluation) -> bool:
        return self._evaluation_name(evaluation) is not None

    def confusion(self, evaluation: Evaluation) -> Confusion | None:
        """The pair of classes, and the anchor, that a distance evaluation examines."""
        record = self.record(evaluation.reference) if evaluation.reference else None
        return record.confusions[0] if record and record.confusions else None

    def new_run_path(self, run: Run, data_digest: str) -> Path:
        name = f"{run.name}.{run.code_digest}.{data_digest[:8]}"
        return self._new_path("runs", run, name, self._versions(run))

    def new_evaluation_path(self, evaluation: Evaluation) -> Path:
        name = f"{self._evaluation_name(evaluation)}.{evaluation.code_digest}"
        return self._new_path("evaluations", evaluation.run, name, self._evaluated(evaluation))

    def checkpoint_path(self, run_path: Path) -> Path:
        below = run_path.relative_to(self.root / "runs")
        return (self.root / "checkpoints" / below).with_suffix(".safetensors")

    def checkpoint(self, run: Run) -> Path | None:
        """The run's weights, if they are here and are the ones that its record describes."""
        if stored := self.stored(run):
            path = self.checkpoint_path(stored.path)
            if path.exists() and file_digest(path) == stored.record.digests.checkpoint:
                return path
        return None

    def run_work_dir(self, run: Run) -> Path:
        """Holds a run's lock and resume state. Snakemake does not know it, so never clears it."""
        return self.root / "work" / "runs" / run.dataset / run.task / run.name

    def _new_path(self, folder: str, run: Run, name: str, earlier: list[Stored[Any]]) -> Path:
        version = 1 + max((stored.version for stored in earlier), default=0)
        # So that two clones which did the same work write different files, and merge.
        writer = code.short_hash([platform.node(), str(self.root.resolve())], 6)
        return self.root / folder / run.dataset / run.task / f"{name}.{version}-{writer}.json"

    def _chosen[Record: (RunRecord, EvaluationRecord)](
        self, work: Run | Evaluation, found: list[Stored[Record]]
    ) -> Stored[Record] | None:
        current = [stored for stored in found if stored.is_of_current_code(work)]
        usable = current or (found if self.study.accept_code else [])
        return max(usable, key=lambda stored: (stored.version, _finished(stored)), default=None)

    def _versions(self, run: Run) -> list[Stored[RunRecord]]:
        """Every record of these settings on the current data."""
        if (task := (run.dataset, run.task)) not in self._runs:
            found = _listed(RunRecord, self.root.joinpath("runs", *task), RUN_NAME.fullmatch)
            data = digest_on_disk(self.study, run.dataset, run.domains)
            if data is None and found:
                # With no data on disk, the data that was last trained on counts.
                several = len({stored.data for stored in found}) > 1
                data = (max(found, key=_finished) if several else found[0]).data
            self._runs[task] = _by_name([s for s in found if data and data.startswith(s.data)])
        return self._runs[task].get(run.name, [])

    def _evaluation_name(self, evaluation: Evaluation) -> str | None:
        """None while its runs give nothing to evaluate."""
        stored, confusion = self.stored(evaluation.run), self.confusion(evaluation)
        if not stored or stored.record.divergence or (evaluation.reference and not confusion):
            return None
        settings = code.short_hash([evaluation.settings, confusion and confusion.model_dump()])
        return f"{stored.path.stem}.{evaluation.kind}-{settings}"

    def _evaluated(self, evaluation: Evaluation) -> list[Stored[EvaluationRecord]]:
        if (task := (evaluation.run.dataset, evaluation.run.task)) not in self._evaluations:
            folder = self.root.joinpath("evaluations", *task)
            found = _listed(EvaluationRecord, folder, EVALUATION_NAME.fullmatch)
            self._evaluations[task] = _by_name(found)
        return self._evaluations[task].get(self._evaluation_name(evaluation) or "", [])


def _listed[Record: (RunRecord, EvaluationRecord)](
    model: type[Record], folder: Path, match: Callable[[str], re.Match[str] | None]
) -> list[Stored[Record]]:
    files = sorted(folder.glob("*.json"))
    return [Stored(model, path, parts.groupdict()) for path in files if (parts := match(path.name))]


def _by_name[Record: (RunRecord, EvaluationRecord)](
    found: list[Stored[Record]],
) -> dict[str, list[Stored[Record]]]:
    named = defaultdict(list)
    for stored in found:
        named[stored.name].append(stored)
    return named


def _finished(stored: Stored[Any]) -> float:
    return stored.record.provenance.finished.timestamp()
