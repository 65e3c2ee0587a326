"""Evaluations of finished runs, from their kept weights."""

import math
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from torch import nn

from mldan.checksums import file_digest
from mldan.console import progress, say
from mldan.data import cache
from mldan.evaluate.distance import distance_test
from mldan.evaluate.embedding import embedding
from mldan.evaluate.noise import noise_test
from mldan.jobs.estimates import refuse_slow_cpu
from mldan.jobs.loading import Loader
from mldan.jobs.provenance import provenance
from mldan.jobs.training import train_anew
from mldan.methods.base import method_class
from mldan.models.network import Network
from mldan.plan import catalogue
from mldan.plan.runs import Evaluation, Run
from mldan.store.caches import features_key
from mldan.store.files import locked
from mldan.store.records import EvaluationRecord, write_record
from mldan.store.results import Results
from mldan.train.device import choose_compute, choose_device
from mldan.train.resume import read_tensors


def evaluate(loader: Loader, evaluations: list[Evaluation], deadline: float = math.inf) -> None:
    """Make those that are missing and whose runs have finished."""
    for run in dict.fromkeys(e.run for e in _due(loader, evaluations)):
        _regain_weights(loader, run, deadline)
    sharing: dict[object, list[Evaluation]] = {}
    for evaluation in _due(loader, evaluations):
        run = evaluation.run
        if evaluation.kind == "noise":
            trunk = features_key(run) if run.settings.frozen else run
            sharing.setdefault((run.dataset, run.domains[1], trunk), []).append(evaluation)
        else:
            _examine(loader, evaluation)
    for group in sharing.values():
        _test_noise(loader, group)


def _due(loader: Loader, evaluations: Iterable[Evaluation]) -> list[Evaluation]:
    results = Results(loader.study)
    return [e for e in evaluations if (path := results.evaluation_path(e)) and not path.exists()]


def _checkpoint(loader: Loader, run: Run) -> Path | None:
    """The run's weights, if they are here and are the ones that its record describes."""
    results = Results(loader.study)
    stored = results.stored(run)
    if stored is None:
        return None
    path = results.checkpoint_path(stored.path)
    whole = path.exists() and file_digest(path) == stored.record.digests.checkpoint
    return path if whole else None


def _regain_weights(loader: Loader, run: Run, deadline: float) -> None:
    loader.prepare(run)
    with locked(Results(loader.study).run_work_dir(run) / "lock"):
        if _checkpoint(loader, run) is None:
            if choose_device(loader.study.device).type == "cpu":
                refuse_slow_cpu(loader.study, [run])
            say(f"{run}: its weights are needed but are not at hand, so it is trained again.")
            train_anew(loader, run, True, deadline)


def _network(loader: Loader, run: Run) -> Network:
    results = Results(loader.study)
    stored = results.stored(run)
    assert stored is not None
    classes = len(cache.classes(loader.study, run.dataset))
    encoder = loader.encoder(run, pretrained=False)
    network = method_class(run.method).build_network(encoder, classes, run.settings)
    network.load_state_dict(read_tensors(results.checkpoint_path(stored.path))[0])
    compute = choose_compute(loader.study.device, run.settings)
    return compute.place(network).eval().requires_grad_(False)


def _examine(loader: Loader, evaluation: Evaluation) -> None:
    began, study, run = time.monotonic(), loader.study, evaluation.run
    network, compute = _network(loader, run), choose_compute(study.device, run.settings)
    source, target = run.domains
    inputs, labels = loader.inputs(run, target, "test"), loader.labels(run, target, "test")
    result: Any
    if confusion := Results(study).confusion(evaluation):
        classes = cache.classes(study, run.dataset)
        result = distance_test(network, inputs, labels, classes, confusion, compute)
    else:
        domains = (loader.inputs(run, source, "train"), inputs)
        result = embedding(network, domains, (loader.labels(run, source, "train"), labels), compute)
    _record(loader, evaluation, result, time.monotonic() - began)


def _test_noise(loader: Loader, group: list[Evaluation]) -> None:
    began, study, run, settings = time.monotonic(), loader.study, group[0].run, group[0].noise
    assert settings is not None
    target = run.domains[1]
    images = loader.images(run, target, "test")
    count = min(len(images), settings.images or len(images))
    with progress(f"Noise on {run.dataset} {target}", count, "image") as bar:
        results = noise_test(
            loader.trunk(run) if run.settings.frozen else nn.Identity(),
            [_network(loader, evaluation.run) for evaluation in group],
            images,
            loader.labels(run, target, "test"),
            catalogue.dataset(study, run.dataset).metric,
            settings,
            choose_compute(study.device, run.settings),
            bar.update,
        )
    for evaluation, result in zip(group, results, strict=True):
        _record(loader, evaluation, result, (time.monotonic() - began) / len(group))


def _record(loader: Loader, evaluation: Evaluation, result: Any, seconds: float) -> None:
    path = Results(loader.study).evaluation_path(evaluation)
    assert path is not None
    record = EvaluationRecord(
        run=evaluation.run.name,
        settings=evaluation.settings,
        code=evaluation.code_digest,
        provenance=provenance(
            choose_compute(loader.study.device, evaluation.run.settings), seconds
        ),
        **{evaluation.kind: result},
    )
    write_record(record, path)
