"""What can be seen of a model's accuracy on the target without the target's labels."""

from typing import NamedTuple

from torch import Tensor

from mldan.adapt.view import View
from mldan.methods.graph import MOST_COMPARED, most_alike


class Signals(NamedTuple):
    """Shares of the target's images of a known class."""

    # Whose neighbours in the target get the same label.
    cohesion: float
    # Whose label is also source-only's, and its mean probability for that label.
    agreement: float
    support: float
    # Whose label is that of the nearest source image.
    nearest_source: float


def signals_of(view: View, labels: Tensor, known: Tensor) -> Signals:
    nearest, linked = view.graph.nearest, view.graph.weights > 0
    alike = ((labels[nearest] == labels[:, None]) & linked).sum(1) / linked.sum(1).clamp(min=1)
    sample = slice(MOST_COMPARED)
    closest = most_alike(view.target[sample], 1, view.source[sample])[1][:, 0]
    each = (
        alike,
        view.baseline.argmax(1) == labels,
        view.baseline.gather(1, labels[:, None])[:, 0],
        view.source_labels[closest] == labels[sample],
    )
    weights = known[sample] + 1e-9
    shares = ((values[sample] * weights).sum().item() / weights.sum().item() for values in each)
    return Signals._make(shares)
