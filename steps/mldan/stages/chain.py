"""The workflow's stages one after another in this process, for machines without Snakemake."""

import math
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

import torch

from mldan.cards import refuse_unusable_cards
from mldan.console import distinct, say
from mldan.machine import cpu_count
from mldan.plan.own_methods import MethodError
from mldan.plan.planner import Plan
from mldan.plan.runs import Evaluation, Run
from mldan.plan.settings import blaming
from mldan.plan.study import Study
from mldan.records.estimates import refuse_slow_cpu
from mldan.records.restore import restore_weights
from mldan.records.results import Results
from mldan.stages.call import finished_without_weights, lacking_weights
from mldan.stages.check_pretraining import check_pretraining
from mldan.stages.dataset import ensure
from mldan.stages.decode import decode_domain
from mldan.stages.evaluate import evaluate
from mldan.stages.features import compute_features
from mldan.stages.train import train
from mldan.stages.weights import fetch_weights
from mldan.train.device import choose_device
from mldan.train.loader import Loader
from mldan.train.runner import OutOfTime


def prepare(loader: Loader, run: Run) -> None:
    """Every stage before `train`. Each ends at once if its work is done."""
    study = loader.study
    ensure(study, run.dataset, run.domains)
    if run.pretrained:
        fetch_weights(study, run.settings.backbone)
    for domain in run.domains:
        decode_domain(study, run.dataset, domain, run.settings.resize)
    if run.pretrained:
        check_pretraining(loader, run)
    if run.settings.frozen:
        compute_features(loader, [run])


def work_through(
    plan: Plan,
    runs: Sequence[Run],
    evaluations: Sequence[Evaluation] = (),
    deadline: float = math.inf,
    keep: bool = False,
) -> bool:
    """Train the runs in order, and evaluate as soon as possible. False if time ran out.
    With `keep`, every run's weights are at hand afterwards."""
    study, loader = plan.study, Loader(plan.study)

    def without_weights(results: Results) -> set[Run]:
        wanted = lacking_weights(results, evaluations, again=False)
        return wanted | finished_without_weights(results, runs if keep else ())

    restore_weights(study, without_weights(Results(study)))
    results = Results(study)
    lacking = without_weights(results)
    due = [run for run in runs if run in lacking or results.is_pending(run)]
    refuse_slow_training(study, due)
    torch.set_num_threads(cpu_count())

    def evaluate_finished(waiting: Container[Run]) -> None:
        results = Results(study)
        ready = [e for e in evaluations if e.run not in waiting and e.reference not in waiting]
        for run in dict.fromkeys(e.run for e in ready if results.is_pending(e)):
            prepare(loader, run)
        evaluate(loader, ready)

    with mistakes_last() as guard, suppress(OutOfTime):
        for place, run in enumerate(due):
            if time.monotonic() > deadline:
                return False
            with guard():
                prepare(loader, run)
                train_as_planned(plan, loader, run, run in lacking, deadline=deadline, keep=keep)
            if not run.settings.frozen:  # Frozen runs wait for the others, to share passes.
                evaluate_finished(set(due[place + 1 :]))
        evaluate_finished(())
        return True
    return False


def refuse_slow_training(study: Study, runs: Sequence[Run]) -> None:
    refuse_unusable_cards(study.device if runs else "cpu")
    if choose_device(study.device).type == "cpu":
        refuse_slow_cpu(study, runs)


def train_as_planned(
    plan: Plan,
    loader: Loader,
    run: Run,
    lacks: bool,
    again: bool = False,
    deadline: float = math.inf,
    keep: bool = False,
) -> None:
    if run.fault:
        raise MethodError(run.fault)
    if lacks:
        say(f"{run}: its weights are needed but are not at hand, so it is trained again.")
    with blaming(run.method, OutOfTime):
        train(loader, run, keep or run in plan.evaluations_by_run, lacks or again, deadline)


@contextmanager
def mistakes_last() -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Gives a guard for each run. A method's mistake waits until the other runs are done."""
    mistakes: list[str] = []

    @contextmanager
    def guard() -> Iterator[None]:
        try:
            yield
        except MethodError as error:
            mistakes.append(str(error))

    yield guard
    if mistakes:
        raise MethodError("\n".join(distinct(mistakes)))
