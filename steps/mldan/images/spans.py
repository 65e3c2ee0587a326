"""The range of values that a set of deep images really uses.

A 16-bit file may hold 12 bits, and a float one shares from 0 to 1. One span serves all images of a
set that have one type, so that a dark image stays darker than a bright one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from mldan.console import say
from mldan.images.decode import FULL_SPAN, Span

# By the values' type, such as `uint16`.
Spans = Mapping[str, Span]
USUAL_TOPS = (255, 1023, 4095, 16383, 65535)
# Values that fill less of a usual range than this are stretched, as a thermal camera's must be.
LEAST_USED = 0.25
# Sets whose spans differ more than this were stored on different scales.
OTHER_SCALE = 12
# In a smaller batch, all images may just be dark.
FEWEST_TO_JUDGE = 10
HOT_PIXELS = 0.1  # percent


class Values(NamedTuple):
    """What one deep image holds."""

    kind: str
    low: float
    high: float

    @classmethod
    def of(cls, image: np.ndarray) -> "Values":
        finite = image[np.isfinite(image)]
        ends = np.percentile(finite, [HOT_PIXELS, 100 - HOT_PIXELS]) if finite.size else (0, 0)
        return cls(image.dtype.name, *map(float, ends))


def spans_of(images: Iterable[Values]) -> dict[str, Span]:
    return {kind: _span(kind, *_ends(each)) for kind, each in _by_kind(images).items()}


def shared_spans(sets: Iterable[list[Values]]) -> list[dict[str, Span]]:
    """Each set's. They are the same for all sets that are on one scale."""
    sets = list(sets)
    shared = spans_of(values for each in sets for values in each)
    own = list(map(spans_of, sets))
    apart = {k for each in own for k in each if _width(shared[k]) > OTHER_SCALE * _width(each[k])}
    return [{kind: (each if kind in apart else shared)[kind] for kind in each} for each in own]


def spans_for_model(kept: Spans | None, images: Iterable[Values]) -> dict[str, Span]:
    """The model's own spans, unless these images are clearly on another scale.

    Models of format 1 have none: they took all 16 bits, or floats up to 255.
    """
    chosen = {}
    for kind, each in _by_kind(images).items():
        low, high = _ends(each)
        if kept is None:
            span: Span | None = (0, 256) if kind.startswith("float") else FULL_SPAN
            fits = span is not None and high >= span[1] / 128
        else:
            span = kept.get(kind)
            dark = span is not None and _width(span) > OTHER_SCALE * (high - span[0])
            bright = span is not None and high > span[1] + _width(span)
            fits = not bright and not (dark and len(each) >= FEWEST_TO_JUDGE)
        chosen[kind] = span if span and fits else _span(kind, low, high)
        if chosen[kind] != span:
            say(f"The model saw no such {kind} images. {described({kind: chosen[kind]})}")
    return chosen


def described(spans: Spans) -> str:
    parts = (f"{kind} values from {low:g} to {high:g}" for kind, (low, high) in spans.items())
    return f"Black to white is {', and '.join(parts)}."


def _by_kind(images: Iterable[Values]) -> dict[str, list[Values]]:
    kinds = defaultdict(list)
    for values in images:
        kinds[values.kind].append(values)
    return kinds


def _ends(images: list[Values]) -> Span:
    """One stray file in a hundred does not set the range."""
    low = np.percentile([each.low for each in images], 1, method="lower")
    return float(low), float(np.percentile([each.high for each in images], 99, method="higher"))


def _width(span: Span) -> float:
    return span[1] - span[0]


def _span(kind: str, low: float, high: float) -> Span:
    tops = (1, *USUAL_TOPS) if kind.startswith("float") else USUAL_TOPS
    top = next((top for top in tops if high <= top), None)
    if top and low >= 0 and (high - low >= LEAST_USED * top or high == low):
        return 0, top
    return low, max(high, low + 1e-9 * max(1, abs(low)))
