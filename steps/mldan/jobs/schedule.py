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

from mldan.plan.code import short_hash
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.runs import Evaluation, Run
from mldan.store.caches import features_key
from mldan.store.results import Results

Stage = Literal["dataset", "decode", "check", "features", "train", "evaluate"]
Work = TypeVar("Work", Run, Evaluation)


@dataclass(eq=False)
class Job:
    stage: Stage
    name: str
    # For a preparing stage, the runs that it serves.
    runs: list[Run] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)
    domain: str = ""
    needs: dict["Job", None] = field(default_factory=dict)


class Schedule:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.results = Results(plan.study)
        self.jobs: dict[tuple[str, str], Job] = {}
        self._prepared: dict[Run, list[Job]] = {}
        self._by_target = {target: self._jobs_of(target) for target in plan.targets}

    def pending(self, target: str) -> list[Job]:
        """The training and evaluation jobs that a target still lacks."""
        jobs = self._by_target[target] if self.plan.study.train else []
        return [job for job in jobs if self._is_pending(job)]

    def needs(self, stage: str, name: str) -> list[Job]:
        return [job for job in self.jobs[stage, name].needs if self._is_pending(job)]

    def flag(self, stage: str, name: str) -> Path:
        """The file that tells Snakemake that a job has ended. Records are the lasting results."""
        return self.results.work_dir / "jobs" / stage / f"{name}.done"

    def log(self, stage: str, name: str) -> Path:
        return self.results.work_dir / "logs" / stage / f"{name}.log"

    def _is_pending(self, job: Job) -> bool:
        """Preparing jobs always are: they end at once if their work is cached."""
        if job.stage == "train":
            return any(map(self.results.is_pending, job.runs))
        return job.stage != "evaluate" or any(map(self.results.is_pending, job.evaluations))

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
                job = self._job("train", _name(runs, []), self._preparation(runs))
                job.runs = runs
                trains |= dict.fromkeys(runs, job)
        jobs = list(dict.fromkeys(trains.values()))
        for evaluations in _sharing_a_process(evaluations_of(tables)):
            runs = list(dict.fromkeys(e.run for e in evaluations))
            references = [e.reference for e in evaluations if e.reference]
            needs = [*self._preparation(runs), *(trains[run] for run in runs + references)]
            jobs.append(self._job("evaluate", _name(runs, evaluations), needs))
            jobs[-1].runs, jobs[-1].evaluations = runs, evaluations
        return jobs

    def _preparation(self, runs: list[Run]) -> list[Job]:
        for run in runs:
            if run not in self._prepared:
                self._prepared[run] = self._prepare(run)
        return [job for run in runs for job in self._prepared[run]]

    def _prepare(self, run: Run) -> list[Job]:
        dataset, settings = run.dataset, run.settings
        fetched = [self._job("dataset", f"{dataset}.{d}", domain=d) for d in run.domains]
        jobs = [
            self._job("decode", f"{job.name}.{settings.resize}", [job], job.domain)
            for job in fetched
        ]
        if run.pretrained:
            check = self._job("check", f"{dataset}.{settings.backbone}")
            check.needs = check.needs or {jobs[0]: None}  # its first run's source
            jobs.append(check)
        if settings.frozen:
            jobs.append(self._job("features", f"{dataset}.{features_key(run)}", jobs))
        for job in fetched + jobs:
            job.runs.append(run)
        return jobs


def _sharing_a_process(work: list[Work]) -> Iterable[list[Work]]:
    """Frozen runs take less time than importing torch, so those of a dataset go together."""
    groups: dict[object, list[Work]] = {}
    for item in work:
        run = item if isinstance(item, Run) else item.run
        groups.setdefault(run.dataset if run.settings.frozen else run, []).append(item)
    return groups.values()


def _name(runs: list[Run], evaluations: list[Evaluation]) -> str:
    first = runs[0]
    what = (
        f"{first.task}.{first.method}-seed{first.seed}" if len(runs) == 1 else f"{len(runs)}-runs"
    )
    identity = [
        [(run.task, run.name, run.code_digest) for run in runs],
        [(e.kind, e.settings, e.code_digest) for e in evaluations],
    ]
    return f"{first.dataset}.{what}.{short_hash(identity)}"
