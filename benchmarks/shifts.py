"""The tasks that `mldan adapt` is measured on: every pair of a dataset's domains, with each kind
of target that users have. A dataset is a folder of domains, each a folder of classes."""

from collections.abc import Callable, Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.files import file_digest
from mldan.images.labels import read_labels

Labelled = list[tuple[Path, str]]
IMBALANCE = 20


def shuffled_classes(images: Labelled, rng: np.random.Generator) -> list[str]:
    return rng.permutation(sorted({label for _, label in images})).tolist()


def of_classes(images: Labelled, classes: list[str]) -> Labelled:
    return [image for image in images if image[1] in classes]


def long_tailed(images: Labelled, rng: np.random.Generator) -> Labelled:
    members, kept = [of_classes(images, [name]) for name in shuffled_classes(images, rng)], []
    # The head is the largest class, so that the ratio holds however unequal the classes were.
    members.insert(0, members.pop(int(np.argmax([len(each) for each in members]))))
    for rank, each in enumerate(members):
        kept += each[: max(1, round(len(members[0]) / IMBALANCE ** (rank / (len(members) - 1))))]
    return kept


TARGETS: dict[str, Callable[[Labelled, np.random.Generator], Labelled]] = {
    "whole": lambda images, _: images,
    "long-tailed": long_tailed,
    "half": lambda images, rng: of_classes(images, shuffled_classes(images, rng)[::2]),
    "few": lambda images, rng: of_classes(
        images, shuffled_classes(images, rng)[: rng.integers(2, 4)]
    ),
}


class Task(NamedTuple):
    dataset: str
    name: str
    kind: str
    source: Labelled
    target: Labelled


def domains_of(dataset: Path, most: int) -> dict[str, Labelled]:
    """In the order of their content, which is the same shuffle on every machine."""
    folders = sorted(filter(Path.is_dir, dataset.iterdir()))
    found = {folder.name: read_labels(folder.resolve()).items() for folder in folders}
    return {
        name: sorted(each, key=lambda i: file_digest(i[0]))[:most] for name, each in found.items()
    }


def tasks(
    datasets: list[Path], kinds: list[str], seeds: list[int], most: int = 3000
) -> Iterator[Task]:
    """Each seed draws other classes. A whole target is the same for all."""
    for dataset in datasets:
        domains = domains_of(dataset, most)
        for number, (source, target) in enumerate(permutations(domains, 2)):
            for kind in kinds:
                for seed in seeds[:1] if kind == "whole" else seeds:
                    rng = np.random.default_rng([seed, number, list(TARGETS).index(kind)])
                    images = TARGETS[kind](domains[target], rng)
                    yield Task(dataset.name, f"{source} to {target}", kind, domains[source], images)
