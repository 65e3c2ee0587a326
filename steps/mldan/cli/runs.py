"""The commands that train: `train`, `work`, and the one that Snakemake calls."""

import math
import sys
import time
from typing import Annotated

import typer

from mldan.cli.options import Config, Preset, assignments, study_from

StudyJson = Annotated[str, typer.Option("--study", help="The study's settings, as JSON.")]


def train(
    dataset: Annotated[str, typer.Option(help="Such as office31.")],
    task: Annotated[str, typer.Option(help="Source and target domain, such as A-W.")],
    method: Annotated[str, typer.Option(help="Such as ml-dan.")],
    preset: Preset = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
    ] = None,
    config: Config = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the run's record.")] = False,
) -> None:
    """Train and score one run, preparing whatever it lacks. A finished run is reused."""
    from mldan.console import say
    from mldan.jobs.worker import do_list, outcome
    from mldan.machine import cpu_count
    from mldan.plan.planner import Plan
    from mldan.plan.study import Study, load_study
    from mldan.store.results import Results

    of_run = assignments(changes)
    of_study = {key: of_run.pop(key) for key in list(of_run) if key in Study.model_fields}
    study = load_study(assignments(config) | of_study | ({"preset": preset} if preset else {}))
    plan = Plan(study)
    run = plan.run(*plan.stand_in(dataset, task), method, seed, of_run)
    if run.dataset != dataset:
        say(f"The {study.preset} preset trains on {run.task} in place of {dataset} {task}.")
    if Results(study).is_pending(run):
        do_list(plan, [run], [], cpu_count())
    else:
        say("This run is finished already. To repeat it, add: --set results_dir=EMPTY_FOLDER")
    record = Results(study).record(run)
    assert record is not None
    print(record.model_dump_json(indent=1) if as_json else f"{run}: {outcome(record)}")
    if record.divergence:
        raise typer.Exit(1)


def work(
    selectors: Annotated[
        list[str],
        typer.Argument(
            metavar="TABLE/ROW/TASK/SEED...",
            help="Runs, most important first, such as 'table_04/ML-DAN/*/0'.",
        ),
    ],
    preset: Preset = None,
    minutes: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    config: Config = None,
) -> None:
    """Train chosen runs and their evaluations here, without Snakemake, DVC or a network."""
    deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
    from mldan.jobs.worker import do_list
    from mldan.machine import cpu_count
    from mldan.plan.planner import Plan
    from mldan.plan.selectors import select
    from mldan.store.restore import restore_weights
    from mldan.store.results import Results

    plan = Plan(study_from(config, preset))
    runs = select(plan, selectors)
    evaluations = [e for run in runs for e in plan.evaluations_by_run.get(run, [])]
    restore_weights(plan.study, evaluations)
    in_time = do_list(plan, runs, evaluations, cpu_count(), deadline)
    results = Results(plan.study)
    done = sum(not results.is_pending(run) for run in runs)
    print(f"{done} of {len(runs)} runs are finished. Their records are in {results.root}.")
    if not in_time:
        print("The time is up. The same command goes on from where this one stopped.")


def job(stage: str, name: str, study: StudyJson, threads: int = 1) -> None:
    """Do one of the workflow's jobs."""
    from mldan.jobs.schedule import Schedule
    from mldan.jobs.worker import do_job
    from mldan.plan.planner import Plan
    from mldan.plan.study import Study

    schedule = Schedule(Plan(Study.model_validate_json(study)))
    do_job(schedule, schedule.job(stage, name), threads)


def report(targets: list[str], study: StudyJson) -> None:
    """Write the tables and figures of the workflow's targets."""
    from mldan.jobs.closing import render
    from mldan.plan.planner import Plan
    from mldan.plan.study import Study

    print(render(Plan(Study.model_validate_json(study)), targets), file=sys.stderr)


def save(study: StudyJson) -> None:
    """Record the data and the checkpoints in DVC."""
    from mldan.plan.study import Study
    from mldan.store.save import save_study

    save_study(Study.model_validate_json(study))
