"""Stage `train`: one run, from its lock to its record."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import sklearn.metrics  # noqa: F401  Scoring needs it, and its second is not charged to a run.
import torch

from mldan.console import say
from mldan.datasets import arrays
from mldan.datasets.manifest import digest_on_disk
from mldan.errors import UserError
from mldan.evaluate.scoring import history_steps, observe, predict_with_target_batch_norm, score
from mldan.files import file_digest, locked
from mldan.models.tensor_files import write_tensors
from mldan.plan import catalogue
from mldan.plan.runs import Run
from mldan.records.results import Results
from mldan.records.schema import Digests, Divergence, RunRecord, Scores, outcome, write_record
from mldan.stages.provenance import provenance
from mldan.stages.watching import Watcher
from mldan.train.feed import Problem
from mldan.train.inputs import Inputs
from mldan.train.loader import Loader
from mldan.train.lookup import find_method
from mldan.train.loop import Diverged, Trainer
from mldan.train.runner import Runner


def train(
    loader: Loader, run: Run, keep_weights: bool, again: bool = False, deadline: float = math.inf
) -> RunRecord:
    """The run's record, made now unless it exists. With `again`, it gets a further one."""
    with locked(Results(loader.study).run_work_dir(run) / "lock"):
        results = Results(loader.study)
        if not again and (record := results.record(run)):
            return record
        problem, test = loader.problem(run)
        with _threads_for(run):
            record = _trained(loader, results, run, problem, test, keep_weights, deadline)
    if not run.settings.frozen and not record.divergence:
        say(f"{run}: {outcome(record)}")
    return record


@contextmanager
def _threads_for(run: Run) -> Iterator[None]:
    """A small run gains little from more threads. With one, any command repeats it exactly."""
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if run.mode == "fine-tuned" else 1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _trained(
    loader: Loader,
    results: Results,
    run: Run,
    problem: Problem,
    test: Inputs,
    keep_weights: bool,
    deadline: float,
) -> RunRecord:
    study, compute = loader.study, loader.compute(run)
    data = digest_on_disk(study, run.dataset, run.domains)
    if data is None:
        raise UserError(f"{run.dataset} vanished from {study.data_dir} while it was in use.")
    path, work_dir = results.new_run_path(run, data), results.run_work_dir(run)
    method = find_method(run.method)
    trainer = Trainer(method, lambda: loader.encoder(run), problem, run.settings, run.seed, compute)
    # So named that state from other code or data is never picked up.
    runner = Runner(trainer, work_dir / f"{run.code_digest}.{data[:8]}.safetensors", str(run))

    metric = catalogue.dataset(study, run.dataset).metric
    digests = Digests(
        settings=run.settings_digest, code=run.code_digest, data=data, pretrained=run.pretrained
    )
    scores, divergence, notes = Scores(), None, runner.notes
    with Watcher(study, run, trainer.done) as watcher:
        try:
            steps = history_steps(run.settings, len(test))
            runner.finish(steps, lambda: observe(trainer, test), deadline, watcher)
        except Diverged as diverged:
            say(f"{run}: {diverged}")
            divergence = Divergence(step=diverged.step, term=diverged.term)
        else:
            began = time.monotonic()
            refreshed = predict_with_target_batch_norm(trainer, test)
            # Training is over. Only now are the target's labels read.
            labels = loader.labels(run, "test")
            classes = arrays.classes(study, run.dataset)
            scores = score(notes.observations, refreshed, labels, classes, metric)
            watcher.scored(scores.history)
            if keep_weights:
                checkpoint = results.checkpoint_path(path)
                write_tensors(checkpoint, trainer.network.state_dict(), {"run": run.name})
                digests.checkpoint = file_digest(checkpoint)
            notes.seconds += time.monotonic() - began

    record = RunRecord(
        **dict(scores),
        preset=study.preset,
        dataset=run.dataset,
        task=run.task,
        method=run.method,
        seed=run.seed,
        metric=metric,
        settings=run.settings.model_dump(mode="json"),
        digests=digests,
        provenance=provenance(compute, notes.seconds),
        seconds_per_step=round(notes.timed_seconds / max(1, notes.timed_steps), 6),
        divergence=divergence,
        losses=runner.losses(),
        traces=notes.traces if any(notes.traces) else [],
    )
    write_record(record, path)
    for state in work_dir.glob("*.safetensors"):
        state.unlink()
    return record
