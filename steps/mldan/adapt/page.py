"""report.html: one file, with its pictures inside."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from mldan.adapt.findings import Findings
from mldan.adapt.fitting import Fitted
from mldan.evaluate.embedding import tsne
from mldan.images.check import decoded
from mldan.images.find import printable
from mldan.pages import page_template

THUMBNAIL = 144
PAIRS, PICTURES_OF_A_PAIR, PICTURES_IN_A_GALLERY = 5, 6, 12
FEWEST_POINTS = 5
GOLDEN_ANGLE = 137.5


class Card(NamedTuple):
    uri: str
    path: str
    caption: str


class Pair(NamedTuple):
    first: str
    second: str
    images: int
    cards: list[Card]


class Point(NamedTuple):
    x: float
    y: float
    label: int
    is_target: bool


def page(found: Findings, asked: list[int], asked_in: str) -> str:
    domains, classes, confidence = found.domains, found.domains.classes, found.probabilities.max(1)
    counts = [
        np.bincount(labels, minlength=len(classes))
        for labels in (
            domains.source_labels,
            found.baseline.target.labels,
            found.adapted.target.labels,
        )
    ]
    html = page_template("mldan.adapt", "report.html.j2").render(
        found=found,
        classes=classes,
        description=found.kept.model.description,
        counts=counts,
        colours=[
            f"hsl({n * GOLDEN_ANGLE % 360:.0f} 70% {34 + n % 3 * 11}%)" for n in range(len(classes))
        ],
        confused=_mistaken_pairs(found) if found.truth else _close_pairs(found),
        moves=_moves(found),
        asked=_cards(found, asked),
        asked_in=asked_in,
        novel=_cards(found, found.novel[:PICTURES_IN_A_GALLERY]),
        uncertain=_cards(found, np.argsort(confidence, kind="stable")[:PICTURES_IN_A_GALLERY]),
        maps=[(fitted, _points(found, fitted)) for fitted in found.compared],
    )
    return printable(html)


def _cards(found: Findings, images: Iterable[int]) -> list[Card]:
    images, classes = list(images), found.kept.model.classes
    pictures, cards = [found.domains.target[image] for image in images], []
    for image, picture, pixels in zip(images, pictures, decoded(pictures, THUMBNAIL), strict=True):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=80)
        row = found.probabilities[image]
        cards.append(
            Card(
                f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}",
                picture.path.relative_to(found.target).as_posix(),
                "\n".join(f"{classes[label]} {row[label]:.0%}" for label in np.argsort(-row)[:2]),
            )
        )
    return cards


def _commonest(
    found: Findings, images: np.ndarray, first: np.ndarray, second: np.ndarray
) -> list[Pair]:
    members = defaultdict(list)
    for image, *pair in zip(images, first, second, strict=True):
        members[tuple(pair)].append(image)
    names = found.domains.classes
    return [
        Pair(names[a], names[b], len(group), _cards(found, group[:PICTURES_OF_A_PAIR]))
        for (a, b), group in sorted(members.items(), key=lambda item: -len(item[1]))[:PAIRS]
    ]


def _mistaken_pairs(found: Findings) -> list[Pair]:
    assert found.truth
    images, labels = found.truth.images, found.truth.labels
    predicted = found.kept.target.labels[images]
    wrong = (predicted != labels) & (labels >= 0)
    return _commonest(found, images[wrong], labels[wrong], predicted[wrong])


def _close_pairs(found: Findings) -> list[Pair]:
    """Without labels: the images whose second class is at least a third as likely as the first."""
    probabilities = found.kept.target.probabilities
    two = np.argpartition(probabilities, -2)[:, -2:]
    second, first = np.take_along_axis(probabilities, two, 1).T
    closest = np.argsort(first / second.clip(1e-9), kind="stable")[: (3 * second >= first).sum()]
    return _commonest(found, closest, two[closest].min(1), two[closest].max(1))


def _moves(found: Findings) -> list[Pair]:
    changed = found.changed
    before, after = found.baseline.target.labels, found.adapted.target.labels
    return _commonest(found, changed, before[changed], after[changed])


def _points(found: Findings, fitted: Fitted) -> list[Point]:
    source, target = fitted.source.embedding, fitted.target.embedding
    embedding = np.concatenate([source, target])
    if len(np.unique(embedding, axis=0)) < FEWEST_POINTS:
        return []
    places = tsne(embedding)
    places = (places - places.min(0)) / np.ptp(places, axis=0).clip(1e-9)
    labels = [*found.domains.source_labels[: len(source)], *fitted.target.labels[: len(target)]]
    return [
        Point(round(400 * x, 1), round(400 * y, 1), label, index >= len(source))
        for index, ((x, y), label) in enumerate(zip(places.tolist(), labels, strict=True))
    ]
