"""What ILA-DA's poster draws: a t-SNE of both domains, and one affinity matrix."""

import numpy as np
import torch

from mldan.methods.affinity import affinities, similarities
from mldan.models.network import Network
from mldan.records.schema import EmbeddingResult
from mldan.train.compute import Compute
from mldan.train.inputs import Inputs
from mldan.train.predict import predict

POINTS_PER_DOMAIN = 400
SHOWN_CLASSES, PER_CLASS, NEIGHBOURS, KEPT_SHARE = 8, 4, 5, 0.65


def tsne(features: np.ndarray) -> np.ndarray:
    from sklearn.manifold import TSNE

    perplexity = min(30, max(1, (len(features) - 1) / 3))
    return TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(features)


def embedding(
    network: Network,
    domains: tuple[Inputs, Inputs],
    labels: tuple[np.ndarray, np.ndarray],
    classes: list[str],
    compute: Compute,
    pooled: bool = False,
) -> EmbeddingResult:
    """Target labels only colour the points and order the matrix's columns."""
    samples = [torch.arange(min(len(inputs), POINTS_PER_DOMAIN)) for inputs in domains]
    if pooled:  # Several sources lie one after another.
        samples[0] = samples[0] * len(domains[0]) // len(samples[0])
    source, target = (
        predict(network, inputs, compute, sample).features.cpu()
        for inputs, sample in zip(domains, samples, strict=True)
    )
    source_labels, target_labels = labels[0][samples[0].numpy()], labels[1][: len(target)]
    shown = np.intersect1d(source_labels, target_labels)[:SHOWN_CLASSES]
    rows, columns = (
        np.concatenate([np.flatnonzero(of == label)[:PER_CLASS] for label in shown])
        for of in (source_labels, target_labels)
    )
    affinity = affinities(
        similarities(source[rows.tolist()], target[columns.tolist()]),
        torch.tensor(source_labels[rows]),
        NEIGHBOURS,
        min(PER_CLASS, len(rows)),
        KEPT_SHARE,
    )
    return EmbeddingResult(
        points=tsne(torch.cat([source, target]).numpy()).astype(float).round(2).tolist(),
        labels=[*source_labels.tolist(), *target_labels.tolist()],
        is_target=[False] * len(source) + [True] * len(target),
        affinity=affinity.int().tolist(),
        classes=classes,
    )
