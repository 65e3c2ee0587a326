"""Watching a run without target labels, and only afterwards joining what it predicted with them."""

import copy
from collections import Counter
from typing import Any

import numpy as np
import torch
from torch import nn

from mldan.evaluate.label_free import bnm, class_ami
from mldan.methods.losses import information
from mldan.plan.settings import TrainSettings
from mldan.records.schema import Confusion, ScoredStep, Scores
from mldan.train.inputs import Inputs
from mldan.train.loop import Diverged, Trainer
from mldan.train.predict import encoded, predict

# The share of a run's passes that watching it may add.
HISTORY_BUDGET = 0.1
BATCH_NORM_IMAGES, BATCH_NORM_BATCH = 1024, 64
KEPT_CONFUSIONS = 5

Observation = dict[str, Any]


def history_steps(settings: TrainSettings, images: int) -> list[int]:
    """Evenly spaced steps, ending with the last: `history` of them, or as many as are cheap."""
    # A step takes two batches forward and back, which costs about six forward passes of one.
    affordable = int(HISTORY_BUDGET * settings.steps * settings.batch_size * 6 / images)
    count = max(1, min(settings.history, affordable, settings.steps))
    return [settings.steps * (point + 1) // count for point in range(count)]


def observe(trainer: Trainer, test: Inputs) -> Observation:
    network, feed = trainer.network, trainer.feed
    features, logits = predict(network, test, trainer.compute)
    if not logits.isfinite().all():
        raise Diverged(trainer.done, "predictions")
    validation = None
    if len(feed.held_out):
        predicted = predict(network, feed.source, trainer.compute, feed.held_out).logits.argmax(1)
        validation = _percent((predicted == feed.labels[feed.held_out]).cpu().numpy())
    return {
        "step": trainer.done,
        "predicted": logits.argmax(1).tolist(),
        "source_validation": validation,
        "information": round(information(logits).item(), 5),
        "bnm": round(bnm(logits), 6),
        "class_ami": round(class_ami(features, logits), 5),
    }


@torch.no_grad()
def predict_with_target_batch_norm(trainer: Trainer, test: Inputs) -> list[int] | None:
    """Predictions of a copy whose batch-norm statistics come from the unlabelled target alone."""
    network, target = copy.deepcopy(trainer.network).eval(), trainer.feed.target
    norms = [m for m in network.modules() if isinstance(m, nn.BatchNorm1d | nn.BatchNorm2d)]
    if len(target) < 2:
        return None
    sample = torch.arange(min(len(target), BATCH_NORM_IMAGES))
    for seen, part in enumerate(sample.tensor_split(-(-len(sample) // BATCH_NORM_BATCH))):
        for norm in norms:
            norm.train().momentum = 1 / (seen + 1)  # a plain mean over the batches
        network.head(network.neck(encoded(network, target.plain(part), trainer.compute)))
    return predict(network.eval(), test, trainer.compute).logits.argmax(1).tolist()


def accuracy(predicted: Any, labels: np.ndarray, metric: str) -> float:
    right = np.asarray(predicted) == labels
    if metric == "per-class":
        return _percent(np.array([right[labels == c].mean() for c in np.unique(labels)]))
    return _percent(right)


def score(
    observations: list[Observation],
    with_target_batch_norm: list[int] | None,
    labels: np.ndarray,
    classes: list[str],
    metric: str,
) -> Scores:
    history = [
        ScoredStep(accuracy=accuracy(seen["predicted"], labels, metric), **seen)
        for seen in observations
    ]
    predicted = np.array(observations[-1]["predicted"])
    right = predicted == labels
    mistakes = Counter(zip(labels[~right].tolist(), predicted[~right].tolist(), strict=True))
    return Scores(
        accuracy=history[-1].accuracy,
        overall_accuracy=accuracy(predicted, labels, "overall"),
        mean_class_accuracy=accuracy(predicted, labels, "per-class"),
        target_batch_norm_accuracy=(
            accuracy(with_target_batch_norm, labels, metric) if with_target_batch_norm else None
        ),
        class_accuracy={
            classes[c]: round(_percent(right[labels == c]), 2) for c in np.unique(labels)
        },
        confusions=[
            Confusion(
                true=classes[true],
                predicted=classes[wrong],
                count=count,
                example=int(np.argmax((labels == true) & (predicted == wrong))),
            )
            for (true, wrong), count in mistakes.most_common(KEPT_CONFUSIONS)
        ],
        history=history,
    )


def _percent(values: np.ndarray) -> float:
    return round(100 * float(values.mean()), 4)
