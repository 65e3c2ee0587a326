"""Stage `evaluate`: noise tests, distances, t-SNE and confusions, from a run's kept weights."""

import time
from collections.abc import Sequence
from typing import Any

from torch import nn

from mldan.console import progress
from mldan.datasets import arrays
from mldan.errors import UserError
from mldan.evaluate.confusion import confusion_matrix
from mldan.evaluate.distance import distance_test
from mldan.evaluate.embedding import embedding
from mldan.evaluate.noise import noise_test
from mldan.models.network import Network
from mldan.models.tensor_files import read_tensors
from mldan.plan import catalogue
from mldan.plan.runs import Evaluation, Run
from mldan.plan.settings import blaming
from mldan.records.results import Results
from mldan.records.schema import EvaluationRecord, write_record
from mldan.stages.provenance import provenance
from mldan.train.loader import Loader
from mldan.train.lookup import find_method


def evaluate(loader: Loader, evaluations: Sequence[Evaluation], again: bool = False) -> None:
    """Make those whose runs have finished, unless they exist."""
    results = Results(loader.study)
    sharing: dict[object, list[Evaluation]] = {}
    for evaluation in filter(results.can_evaluate, evaluations):
        run = evaluation.run
        if results.file(evaluation) and not again:
            continue
        if evaluation.kind == "noise":
            trunk = loader.feature_cache(run).path if run.settings.frozen else run
            images = run.dataset, run.target, run.settings.target_classes
            sharing.setdefault((images, trunk), []).append(evaluation)
        else:
            with blaming(run.method):
                _examine(loader, evaluation)
    for group in sharing.values():
        _test_noise(loader, group)


def trained_network(loader: Loader, run: Run) -> Network:
    checkpoint = Results(loader.study).checkpoint(run)
    if checkpoint is None:
        raise UserError(f"the weights of {run} are gone. Repeat the command to train it again.")
    classes = len(arrays.classes(loader.study, run.dataset))
    encoder = loader.encoder(run, pretrained=False)
    network = find_method(run.method).build_network(encoder, classes, run.settings)
    network.load_state_dict(read_tensors(checkpoint)[0])
    return loader.compute(run).place(network).eval().requires_grad_(False)


def _examine(loader: Loader, evaluation: Evaluation) -> None:
    began, study, run = time.monotonic(), loader.study, evaluation.run
    network, compute = trained_network(loader, run), loader.compute(run)
    inputs, labels = loader.inputs(run, "test"), loader.labels(run, "test")
    classes = arrays.classes(study, run.dataset)
    result: Any
    if evaluation.kind == "confusion":
        result = confusion_matrix(network, inputs, labels, classes, compute)
    elif confusion := Results(study).confusion(evaluation):
        result = distance_test(network, inputs, labels, classes, confusion, compute)
    else:
        domains = (loader.inputs(run, "source"), inputs)
        both = loader.labels(run, "source"), labels
        result = embedding(network, domains, both, classes, compute, len(run.sources) > 1)
    _record(loader, evaluation, result, time.monotonic() - began)


def _test_noise(loader: Loader, group: list[Evaluation]) -> None:
    began, study, run, settings = time.monotonic(), loader.study, group[0].run, group[0].noise
    assert settings is not None
    images = loader.images(run, "test")
    count = min(len(images), settings.images or len(images))
    with progress(f"Noise on {run.dataset} {run.target}", count, "image") as bar:
        results = noise_test(
            loader.trunk(run) if run.settings.frozen else nn.Identity(),
            [trained_network(loader, evaluation.run) for evaluation in group],
            images,
            loader.labels(run, "test"),
            catalogue.dataset(study, run.dataset).metric,
            settings,
            loader.compute(run),
            bar.update,
        )
    for evaluation, result in zip(group, results, strict=True):
        _record(loader, evaluation, result, (time.monotonic() - began) / len(group))


def _record(loader: Loader, evaluation: Evaluation, result: Any, seconds: float) -> None:
    record = EvaluationRecord(
        run=evaluation.run.name,
        settings=evaluation.settings,
        code=evaluation.code_digest,
        provenance=provenance(loader.compute(evaluation.run), seconds),
        **{evaluation.kind: result},
    )
    write_record(record, Results(loader.study).new_evaluation_path(evaluation))
