"""The plan as jobs for Snakemake. No torch.

A job's name depends on the plan alone, never on what is finished, so that a cluster node finds
the same job when it plans again. It changes with the settings and the code, so that a job which
waited in a queue during an edit refuses to start.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

from mldan.errors import UserError
from mldan.plan.code import short_hash
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.runs import Evaluation, Run
from mldan.store import manifest
from mldan.store.caches import check_path, features_key, features_path
from mldan.store.restore import restorable
from mldan.store.results import Results

Stage = Literal["dataset", "weights", "decode", "check", "features", "train", "restore", "evaluate"]
Work = TypeVar("Work", Run, Evaluation)


def trains_a_resnet(run: Run) -> bool:
    return run.pretrained is not None and not run.settings.frozen


@dataclass(eq=False)
class Job:
    stage: Stage
    name: str
    # For a preparing stage, the runs that it serves.
    runs: list[Run] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)
    domain: str = ""
    needs: dict["Job", None] = field(default_factory=dict)

    @property
    def uses_torch(self) -> bool:
        return self.stage in ("check", "features", "train", "evaluate")

    @property
    def domains(self) -> list[str]:
        return list(dict.fromkeys(domain for run in self.runs for domain in run.domains))


class Schedule:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.results = Results(plan.study)
        self.jobs: dict[tuple[str, str], Job] = {}
        self._prepared: dict[Run, list[Job]] = {}
        self._pending: dict[Job, bool] = {}
        self._by_target = {target: self._jobs_of(target) for target in plan.targets}

    def job(self, stage: str, name: str) -> Job:
        if (stage, name) not in self.jobs:
            raise UserError(
                "the code or the settings changed after this job was planned. Repeat the command."
            )
        return self.jobs[stage, name]

    def pending(self, target: str) -> list[Job]:
        """The training and evaluation jobs that a target still lacks."""
        jobs = self._by_target[target] if self.plan.study.train else []
        return list(filter(self.is_pending, jobs))

    def needs(self, job: Job) -> list[Job]:
        return list(filter(self.is_pending, job.needs))

    def lock_path(self, job: Job) -> Path:
        """Held while the job runs."""
        return self.results.work_dir / "jobs" / f"{job.stage}.{job.name}.lock"

    def is_pending(self, job: Job) -> bool:
        if job not in self._pending:
            self._pending[job] = self._lacks_something(job)
        return self._pending[job]

    def _lacks_something(self, job: Job) -> bool:
        study, results, run = self.plan.study, self.results, job.runs[0]
        match job.stage:
            case "dataset":
                return job.domain not in manifest.read(study, run.dataset)
            case "check":
                return not check_path(study, run).exists()
            case "features":
                return not all(features_path(study, run, d, "train").exists() for d in job.domains)
            case "train":
                return any(map(results.is_pending, job.runs))
            case "restore":
                return bool(restorable(results, job.evaluations))
            case "evaluate":
                return any(map(results.is_pending, job.evaluations))
        return True  # The others end at once if their work is cached.

    def _job(self, stage: Stage, name: str, needs: Iterable[Job] = (), domain: str = "") -> Job:
        job = self.jobs.setdefault((stage, name), Job(stage, name, domain=domain))
        job.needs |= dict.fromkeys(needs)
        return job

    def _jobs_of(self, target: str) -> list[Job]:
        tables = self.plan.targets[target]
        trains: dict[Run, Job] = {}
        for together in _sharing_a_process(runs_of(tables)):
            count = math.ceil(len(together) / self.plan.preset.runs_per_job)
            # Dealt out in turn, so that slow methods spread evenly.
            for runs in (together[first::count] for first in range(count)):
                job = self._job("train", _name(runs, [], []), self._preparation(runs))
                job.runs = runs
                trains |= dict.fromkeys(runs, job)
        jobs = list(dict.fromkeys(trains.values()))
        for evaluations in _sharing_a_process(evaluations_of(tables)):
            runs = list(dict.fromkeys(e.run for e in evaluations))
            references = [e.reference for e in evaluations if e.reference]
            trained_by = [trains[run] for run in runs + references]
            # Targets group their runs differently, and each must wait only for its own jobs.
            name = _name(runs, evaluations, trained_by)
            restore = self._job("restore", name)
            needs = [*self._preparation(runs), *self._weights(runs[0]), restore, *trained_by]
            jobs.append(self._job("evaluate", name, needs))
            for job in (restore, jobs[-1]):
                job.runs, job.evaluations = runs, evaluations
        return jobs

    def _preparation(self, runs: list[Run]) -> list[Job]:
        for run in runs:
            if run not in self._prepared:
                self._prepared[run] = self._prepare(run)
        return [job for run in runs for job in self._prepared[run]]

    def _prepare(self, run: Run) -> list[Job]:
        dataset, settings, weights = run.dataset, run.settings, self._weights(run)
        fetched = [self._job("dataset", f"{dataset}.{d}", domain=d) for d in run.domains]
        decoded = [
            self._job("decode", f"{job.name}.{settings.resize}", [job], job.domain)
            for job in fetched
        ]
        checked = [self._job("check", f"{dataset}.{settings.backbone}") for _ in weights]
        for check in checked:
            # It looks at one source: the first by name, so that a new table does not change it.
            if not check.runs or run.domains[0] < check.runs[0].domains[0]:
                check.runs, check.needs = [run], dict.fromkeys([decoded[0], *weights])
        inputs = decoded + weights
        if settings.frozen:
            name = f"{dataset}.{features_key(run)}"
            inputs = [self._job("features", name, inputs + checked)]
        for job in dict.fromkeys(fetched + decoded + inputs):
            job.runs.append(run)
        return checked + inputs

    def _weights(self, run: Run) -> list[Job]:
        jobs = [self._job("weights", run.settings.backbone)] if run.pretrained else []
        for job in jobs:
            job.runs = job.runs or [run]
        return jobs


def _sharing_a_process(work: list[Work]) -> Iterable[list[Work]]:
    """Frozen runs take less time than importing torch, so those of a dataset go together."""
    groups: dict[object, list[Work]] = {}
    for item in work:
        run = item if isinstance(item, Run) else item.run
        groups.setdefault(run.dataset if run.settings.frozen else run, []).append(item)
    return groups.values()


def _name(runs: list[Run], evaluations: list[Evaluation], after: list[Job]) -> str:
    first = runs[0]
    what = (
        f"{first.task}.{first.method}-seed{first.seed}" if len(runs) == 1 else f"{len(runs)}-runs"
    )
    identity = [
        [(run.task, run.name, run.code_digest) for run in runs],
        [(e.kind, e.settings, e.code_digest) for e in evaluations],
        [job.name for job in after],
    ]
    return f"{first.dataset}.{what}.{short_hash(identity)}"
