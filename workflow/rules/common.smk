"""Plans the study before any job starts, and gives the rules what they share."""

import math
import shlex
import sys

from mldan.errors import UserError
from mldan.jobs.schedule import Schedule
from mldan.machine import cpu_count
from mldan.plan.planner import Plan
from mldan.plan.study import load_study

try:
    study = load_study(config)
    plan = Plan(study)
    schedule = Schedule(plan)
except UserError as error:
    sys.exit(f"Error: {error}")

MLDAN = f"{shlex.quote(sys.executable)} -m mldan"
JOB = (
    MLDAN + " job {params.stage} {wildcards.job:q} --study {params.study:q}"
    " --threads {params.cores} 2>&1 | tee {log:q}"
)


def study_json(wildcards):
    return study.model_dump_json()


def flags(jobs):
    paths = [schedule.flag(job.stage, job.name) for job in jobs]
    for path in paths:
        # A killed Snakemake leaves flags behind. Only records say what is finished.
        path.unlink(missing_ok=True)
    return paths


def needs(stage):
    return lambda wildcards: flags(schedule.needs(stage, wildcards.job))


def flag(stage):
    return temp(touch(schedule.flag(stage, "{job}")))


def log_file(stage):
    return schedule.log(stage, "{job}")


# With more --cores than the machine has, a job books several for each one that it uses.
BOOKED = math.ceil(workflow.cores / cpu_count())
CORES = max(1, workflow.cores // BOOKED)


def cores(stage):
    """Small runs go side by side, each on a core. Anything that runs a ResNet takes them all."""

    def used(wildcards):
        settings = schedule.jobs[stage, wildcards.job].runs[0].settings
        small = stage == "train" and (settings.frozen or settings.crop <= 32)
        return 1 if small or stage == "dataset" else CORES

    return used


def booked(stage):
    return lambda wildcards: BOOKED * cores(stage)(wildcards)
