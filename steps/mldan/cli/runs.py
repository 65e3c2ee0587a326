"""The commands that train: `train` and `work`."""

import math
import time
from pathlib import Path
from typing import Annotated

import typer

from mldan.cli.options import Changes, Config, Overwrite, Preset, assignments, study_from


def train(
    dataset: Annotated[str, typer.Option(help="Such as office31.")],
    task: Annotated[str, typer.Option(help="Sources and target, such as A-W or A+C+P-S.")],
    method: Annotated[str, typer.Option(help="Such as ml-dan.")],
    preset: Preset = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    changes: Changes = None,
    config: Config = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the run's record.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the model, for predict and export.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train and score one run, preparing whatever it lacks. A finished run is reused."""
    from mldan.adapt.options import MODEL_FILE
    from mldan.adapt.outputs import claim_folder
    from mldan.console import say
    from mldan.plan.own_methods import MethodError
    from mldan.plan.planner import Plan
    from mldan.plan.settings import name_clashes
    from mldan.plan.study import Study, load_study, merged
    from mldan.records.results import Results
    from mldan.records.schema import outcome
    from mldan.stages.weights import pin_backbone

    if out:
        claim_folder(out, [MODEL_FILE], overwrite, [])
    of_run = assignments(changes)
    of_study = {key: of_run.pop(key) for key in list(of_run) if key in Study.model_fields}
    study = load_study(
        merged(assignments(config), of_study | ({"preset": preset} if preset else {}))
    )
    plan = Plan(study, pin_backbone)
    run = plan.run(*plan.stand_in(dataset, task), method, seed, of_run)
    if fault := run.fault or name_clashes().get(method):
        raise MethodError(fault)
    if run.dataset != dataset:
        say(f"The {study.preset} preset trains on {run.task} in place of {dataset} {task}.")
    if out or Results(study).is_pending(run):
        from mldan.stages.chain import work_through

        work_through(plan, [run], keep=bool(out))
    else:
        say("This run is finished already. To repeat it, add: --set results_dir=EMPTY_FOLDER")
    record = Results(study).record(run)
    assert record is not None
    print(record.model_dump_json(indent=1) if as_json else f"{run}: {outcome(record)}")
    if record.divergence:
        raise typer.Exit(1)
    if out:
        from mldan.adapt.kept import model_of

        model_of(study, run).save(out / MODEL_FILE)
        say(f"Wrote {out / MODEL_FILE}, for `mldan predict` and `mldan export`.")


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
    from mldan.console import say
    from mldan.plan.planner import Plan
    from mldan.plan.selectors import select
    from mldan.records.results import Results
    from mldan.stages.chain import work_through
    from mldan.stages.summary import method_warnings
    from mldan.stages.weights import pin_backbone

    plan = Plan(study_from(config, preset), pin_backbone)
    runs = select(plan, selectors)
    for warning in method_warnings(runs):
        say(warning)
    evaluations = [e for run in runs for e in plan.evaluations_by_run.get(run, [])]
    in_time = work_through(plan, runs, evaluations, deadline)
    results = Results(plan.study)
    done = sum(not results.is_pending(run) for run in runs)
    print(f"{done} of {len(runs)} runs are finished. Their records are in {results.root}.")
    if not in_time:
        print("The time is up. The same command goes on from where this one stopped.")
