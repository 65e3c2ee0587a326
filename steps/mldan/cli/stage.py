"""`python -m mldan.cli.stage`: the command of each of the workflow's rules."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Context

from mldan.cli.logs import lock_of
from mldan.errors import plain_errors
from mldan.files import link, locked, write_text
from mldan.machine import collect_garbage_rarely, cpu_count
from mldan.plan.runs import Evaluation, Run
from mldan.plan.study import Study
from mldan.records.results import Results
from mldan.stages.call import Call, Request, named
from mldan.stages.gpus import own_card

if TYPE_CHECKING:
    from mldan.train.loader import Loader

app = typer.Typer(pretty_exceptions_enable=False, add_completion=False, rich_markup_mode=None)


@app.callback()
def job(
    context: Context, log: Path, request: Annotated[str, typer.Option(envvar="MLDAN_REQUEST")]
) -> None:
    context.obj = Request.model_validate_json(request)
    context.with_resource(locked(lock_of(log)))


@app.command()
def dataset(context: Context, name: str, domain: str, output: Path) -> None:
    from mldan.stages.dataset import ensure, stored_split

    ensure(context.obj.study, name, [domain])
    split = stored_split(context.obj.study, name, domain)
    assert split is not None
    link(output, context.obj.study.data_dir / name / split.file)


@app.command()
def weights(context: Context, backbone: str) -> None:
    from mldan.stages.weights import fetch_weights

    fetch_weights(context.obj.study, backbone)


@app.command()
def decode(context: Context, name: str, domain: str, size: int, output: Path) -> None:
    from mldan.stages.decode import decode_domain

    again = "decode" in context.obj.again
    link(output, decode_domain(context.obj.study, name, domain, size, again))


@app.command()
def check_pretraining(context: Context, job: str, threads: int) -> None:
    from mldan.stages.check_pretraining import check_pretraining

    run = named(Call(context.obj).checking, job)
    with _computing(context.obj.study, threads) as loader:
        check_pretraining(loader, run)


@app.command()
def features(context: Context, job: str, threads: int, output: Path) -> None:
    from mldan.stages.features import compute_features

    runs = named(Call(context.obj).extracting, job)
    with _computing(context.obj.study, threads) as loader:
        link(output, compute_features(loader, runs, "features" in context.obj.again))


@app.command()
def restore(context: Context, job: str, output: Path) -> None:
    from mldan.records.restore import restore_weights

    call = Call(context.obj)
    runs = call.lacking_weights.intersection(named(call.training, job))
    restore_weights(call.study, runs)
    write_text(output, "".join(f"{path}\n" for path in map(call.results.checkpoint, runs) if path))


@app.command()
def train(context: Context, job: str, threads: int, output: Path) -> None:
    from mldan.stages.chain import mistakes_last, refuse_slow_training, train_as_planned

    call = Call(context.obj)
    runs = named(call.training, job)
    due, again = list(filter(call.is_due, runs)), "train" in call.request.again
    with _computing(call.study, threads) as loader, mistakes_last() as guard:
        refuse_slow_training(call.study, due)
        for run in due:
            with guard():
                train_as_planned(call.plan, loader, run, run in call.lacking_weights, again)
    _copy_records(call.study, runs, output)


@app.command()
def evaluate(context: Context, job: str, threads: int, output: Path) -> None:
    from mldan.stages.evaluate import evaluate

    call = Call(context.obj)
    evaluations = named(call.evaluating, job)
    with _computing(call.study, threads) as loader:
        evaluate(loader, evaluations, "evaluate" in call.request.again)
    _copy_records(call.study, evaluations, output)


@app.command()
def table(context: Context, name: str) -> None:
    from mldan.report.analysis.aggregate import Evidence
    from mldan.stages.table import write_table

    call = Call(context.obj)
    write_table(Evidence(call.plan), call.part("table", name))


@app.command()
def figure(context: Context, name: str) -> None:
    from mldan.report.analysis.aggregate import Evidence
    from mldan.stages.figure import write_figure

    call = Call(context.obj)
    write_figure(Evidence(call.plan), call.part("figure", name))


@app.command()
def report(context: Context) -> None:
    from mldan.report.analysis.aggregate import Evidence
    from mldan.stages.report import write_report

    call = Call(context.obj)
    write_report(Evidence(call.plan), call.parts)


@app.command()
def page(context: Context, target: str) -> None:
    from mldan.report.analysis.aggregate import Evidence
    from mldan.stages.report import write_page

    call = Call(context.obj)
    write_page(Evidence(call.plan), named(call.pages, target))


@app.command()
def save(context: Context) -> None:
    from mldan.records.save import save_study

    save_study(context.obj.study)


@contextmanager
def _computing(study: Study, threads: int) -> Iterator["Loader"]:
    import torch

    from mldan.train.loader import Loader

    with own_card(study):
        torch.set_num_threads(min(threads, cpu_count()))
        yield Loader(study)


def _copy_records(study: Study, work: Iterable[Run | Evaluation], output: Path) -> None:
    """Snakemake deletes a job's output before it runs the job, so it is given a copy."""
    files = filter(None, map(Results(study).file, work))
    write_text(output, "".join(json.dumps(json.loads(path.read_bytes())) + "\n" for path in files))


if __name__ == "__main__":
    collect_garbage_rarely()
    with plain_errors():
        app()
