"""Doing the work: one of Snakemake's jobs, or a list of runs. Torch is imported only if needed."""

import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from mldan.console import say
from mldan.data import cache
from mldan.data.prepare import ensure
from mldan.jobs.estimates import refuse_slow_cpu
from mldan.jobs.hardware import own_card
from mldan.jobs.schedule import Job, Schedule
from mldan.jobs.weights import weights_file
from mldan.plan.planner import Plan
from mldan.plan.runs import Evaluation, Run
from mldan.plan.study import Study
from mldan.store.files import locked
from mldan.store.records import RunRecord
from mldan.store.restore import restore_weights
from mldan.store.results import Results

if TYPE_CHECKING:
    from mldan.jobs.loading import Loader


def do_job(schedule: Schedule, job: Job, threads: int) -> None:
    card = own_card(schedule.plan.study) if job.uses_torch else nullcontext()
    with locked(schedule.lock_path(job)), card:
        _do_stage(schedule.plan, job, threads)


def _do_stage(plan: Plan, job: Job, threads: int) -> None:
    study, run = plan.study, job.runs[0]
    match job.stage:
        case "dataset":
            ensure(study, run.dataset, [job.domain])
        case "weights":
            weights_file(study, run.settings.backbone)
        case "decode":
            for split in cache.SPLITS:
                cache.images(study, run.dataset, job.domain, split, run.settings.resize)
        case "check":
            from mldan.jobs.pretraining import require_pretrained

            # Not `prepare`, which would fetch the run's target too, on a node that is offline.
            _use_threads(threads)
            require_pretrained(study, run)
        case "features":
            loader = _loader(study, threads)
            for domain in job.domains:
                loader.features(run, domain, "train")
        case "train":
            do_list(plan, job.runs, [], threads)
        case "restore":
            restore_weights(study, job.evaluations)
        case "evaluate":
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
    from mldan.train.device import choose_device

    pending = list(filter(Results(plan.study).is_pending, runs))
    if choose_device(plan.study.device).type == "cpu":
        refuse_slow_cpu(plan.study, pending)
    loader = _loader(plan.study, threads)
    try:
        for run in pending:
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


def _use_threads(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)


def _loader(study: Study, threads: int) -> "Loader":
    from mldan.jobs.loading import Loader

    _use_threads(threads)
    return Loader(study)
