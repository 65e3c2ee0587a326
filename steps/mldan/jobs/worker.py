"""Doing the work: one of Snakemake's jobs, or a list of runs. Torch is imported only if needed."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mldan.console import say
from mldan.data import cache
from mldan.data.prepare import ensure
from mldan.jobs.schedule import Job
from mldan.plan.planner import Plan
from mldan.plan.runs import Evaluation, Run
from mldan.plan.study import Study
from mldan.store.caches import check_path, features_path
from mldan.store.records import RunRecord
from mldan.store.results import Results

if TYPE_CHECKING:
    from mldan.jobs.loading import Loader

SPLITS = ("train", "test")


def do_job(plan: Plan, job: Job, threads: int) -> None:
    study, run = plan.study, job.runs[0]
    if job.stage == "dataset":
        ensure(study, run.dataset, [job.domain])
    elif job.stage == "decode":
        for split in SPLITS:
            cache.images(study, run.dataset, job.domain, split, run.settings.resize)
    elif job.stage == "check":
        if not check_path(study, run).exists():
            _loader(study, threads).prepare(run)
    elif job.stage == "features":
        domains = dict.fromkeys(domain for each in job.runs for domain in each.domains)
        if lacking := [d for d in domains if not features_path(study, run, d, "train").exists()]:
            loader = _loader(study, threads)
            for domain in lacking:
                loader.features(run, domain, "train")
    elif job.stage == "train":
        do_list(plan, job.runs, [], threads)
    else:
        do_list(plan, [], job.evaluations, threads)


def do_list(
    plan: Plan,
    runs: Sequence[Run],
    evaluations: list[Evaluation],
    threads: int,
    deadline: float = math.inf,
) -> bool:
    """Train the runs in order, and evaluate as soon as possible. False if time ran out."""
    from mldan.jobs.evaluating import evaluate
    from mldan.jobs.sitting import OutOfTime
    from mldan.jobs.training import train

    loader = _loader(plan.study, threads)
    try:
        for run in filter(Results(plan.study).is_pending, runs):
            if time.monotonic() > deadline:
                return False
            record = train(loader, run, run in plan.evaluations_by_run, deadline)
            if not run.settings.frozen:
                # A frozen run's evaluations wait for the others, with which they share passes.
                say(f"{run}: {outcome(record)}")
                evaluate(loader, evaluations, deadline)
        evaluate(loader, evaluations, deadline)
    except OutOfTime:
        return False
    return True


def outcome(record: RunRecord) -> str:
    if record.divergence:
        return f"diverged at step {record.divergence.step}, in '{record.divergence.term}'"
    return (
        f"{record.accuracy:.2f}% in {record.provenance.seconds:.0f} s "
        f"({record.seconds_per_step:.3g} s a step)"
    )


def _loader(study: Study, threads: int) -> "Loader":
    import torch

    from mldan.jobs.loading import Loader

    torch.set_num_threads(threads)
    return Loader(study)
