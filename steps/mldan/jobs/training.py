"""One run, from its lock to its record."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from mldan.checksums import file_digest
from mldan.console import say
from mldan.data import cache
from mldan.errors import UserError
from mldan.evaluate.scoring import predict_with_target_batch_norm, score
from mldan.jobs.loading import Loader
from mldan.jobs.provenance import provenance
from mldan.jobs.sitting import Sitting
from mldan.methods.base import method_class
from mldan.plan import catalogue
from mldan.plan.runs import Run
from mldan.store.files import locked
from mldan.store.manifest import digest_on_disk
from mldan.store.records import Digests, Divergence, RunRecord, Scores, write_record
from mldan.store.results import Results
from mldan.train.device import choose_compute
from mldan.train.feed import Problem
from mldan.train.inputs import Inputs
from mldan.train.loop import Diverged, Trainer
from mldan.train.resume import write_tensors


def train(loader: Loader, run: Run, keep_weights: bool, deadline: float = math.inf) -> RunRecord:
    """The run's record, made now unless it exists."""
    loader.prepare(run)
    with locked(Results(loader.study).run_work_dir(run) / "lock"):
        return Results(loader.study).record(run) or train_anew(loader, run, keep_weights, deadline)


@contextmanager
def _threads_for(run: Run) -> Iterator[None]:
    """A frozen run gains nothing from more threads. With one, any command repeats it exactly."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if run.settings.frozen else threads)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def train_anew(loader: Loader, run: Run, keep_weights: bool, deadline: float) -> RunRecord:
    """Add a take of the run. The caller holds its lock."""
    problem, test = loader.problem(run)
    with _threads_for(run):
        return _take(loader, run, problem, test, keep_weights, deadline)


def _take(
    loader: Loader, run: Run, problem: Problem, test: Inputs, keep_weights: bool, deadline: float
) -> RunRecord:
    study, results = loader.study, Results(loader.study)
    data = digest_on_disk(study, run.dataset, run.domains)
    if data is None:
        raise UserError(f"{run.dataset} vanished from {study.data_dir} while it was in use.")
    path, work_dir = results.new_run_path(run, data), results.run_work_dir(run)
    compute = choose_compute(study.device, run.settings)
    method = method_class(run.method)
    trainer = Trainer(method, lambda: loader.encoder(run), problem, run.settings, run.seed, compute)
    # Named after the take, so that state from other code or data is never picked up.
    sitting = Sitting(trainer, test, work_dir / f"{path.stem}.safetensors")
    if trainer.done:
        say(f"{run}: resuming from step {trainer.done}")

    metric = catalogue.dataset(study, run.dataset).metric
    digests = Digests(
        settings=run.settings_digest, code=run.code_digest, data=data, pretrained=run.pretrained
    )
    scores, divergence, notes = Scores(), None, sitting.notes
    try:
        sitting.finish(str(run), deadline)
    except Diverged as diverged:
        say(f"{run}: {diverged}")
        divergence = Divergence(step=diverged.step, term=diverged.term)
    else:
        began = time.monotonic()
        refreshed = predict_with_target_batch_norm(trainer, test)
        # Training is over. Only now are the target's labels read.
        labels = loader.labels(run, run.domains[1], "test")
        classes = cache.classes(study, run.dataset)
        scores = score(notes.observations, refreshed, labels, classes, metric)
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
        losses=sitting.losses(),
        traces=notes.traces if any(notes.traces) else [],
    )
    write_record(record, path)
    for state in work_dir.glob("*.safetensors"):
        state.unlink()
    return record
