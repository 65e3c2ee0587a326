"""Plans the study before any job starts, and gives the rules what they share."""

import shlex
import sys
from contextlib import contextmanager

from mldan.errors import UserError
from mldan.jobs import hardware, logs
from mldan.jobs.schedule import Schedule
from mldan.plan.planner import Plan
from mldan.plan.study import load_study


@contextmanager
def plain_errors():
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")


with plain_errors():
    study = load_study(config)
    plan = Plan(study)
    schedule = Schedule(plan)

MLDAN = f"{shlex.quote(sys.executable)} -m mldan"


def study_json(wildcards):
    """Jobs are handed the settings, so that editing config.yaml does not change one under way."""
    return study.model_dump_json(exclude_defaults=True)


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


def job_of(wildcards):
    with plain_errors():
        return schedule.job(wildcards.stage, wildcards.job)


def flags(call, jobs):
    return [logs.flag(call, job.stage, job.name) for job in jobs]


def needed_flags(wildcards):
    with plain_errors():
        return flags(wildcards.call, schedule.needs(job_of(wildcards)))


def booked_cores(wildcards):
    """On a cluster, the profile's `set-threads` decides."""
    return 1 if on_cluster() else hardware.booked_cores(study, job_of(wildcards), workflow.cores)


def used_cores(wildcards, threads):
    return threads if on_cluster() else hardware.real_cores(threads, workflow.cores)
