"""The default method and the guard, on made-up features."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from mldan.adapt import Options
from mldan.adapt.guard import needless, signs_of_harm
from mldan.adapt.model import ON_CPU, look
from mldan.adapt.recipe import settings_for
from mldan.methods import neighbours
from mldan.methods.base import method_class
from mldan.models.backbones import adapter
from mldan.train.feed import Problem
from mldan.train.inputs import Inputs
from mldan.train.loop import Trainer

CLASSES, WIDTH = 8, 32


def outcome(method, counts, shift=1.3):
    """Target accuracy and measured shift, where each class's cluster has moved its own way."""
    rng = np.random.default_rng(0)
    centres, moves = rng.normal(size=(2, CLASSES, WIDTH))
    source_labels, labels = np.arange(CLASSES).repeat(40), np.arange(CLASSES).repeat(counts)
    source, target = (
        (means + 0.8 * rng.normal(size=means.shape)).astype(np.float16)
        for means in (centres[source_labels], (centres + shift * moves)[labels])
    )
    device = ON_CPU.device
    problem = Problem(Inputs(source, device), source_labels, Inputs(target, device), CLASSES)
    settings = settings_for(method, Options(settings={"steps": 250}), 0)
    trained = Trainer(
        method_class(method), lambda: adapter(WIDTH, 64), problem, settings, 0, ON_CPU
    )
    trained.advance(settings.steps)
    right = look(trained.network, target).labels == labels
    return 100 * right.mean(), trained.method.trace().get("shift")


@pytest.mark.parametrize(
    "counts", [[40] * 8, [100, 65, 42, 28, 18, 12, 8, 5], [0, 40] * 4], ids=["even", "tail", "half"]
)
def test_it_beats_source_only_whatever_the_classes_shares(counts):
    assert outcome("neighbours", counts)[0] > outcome("source-only", counts)[0] + 2


def test_a_large_target_is_searched_in_parts(monkeypatch):
    sizes, links = [], neighbours.links
    monkeypatch.setattr(neighbours, "MOST_COMPARED", 110)
    monkeypatch.setattr(neighbours, "links", lambda *a: sizes.append(len(a[0])) or links(*a))
    assert outcome("neighbours", 40)[0] > outcome("source-only", 40)[0] + 2
    assert sizes == [107, 107, 106]


def test_it_tells_a_shift_from_none():
    assert needless(outcome("neighbours", 40, shift=0)[1])
    assert not needless(outcome("neighbours", 40)[1])


def test_spreading_by_hand():
    # Two rows linked with weight 1: each becomes (its own + the other's) / 2. The third is alone.
    own = torch.tensor([[1.0, 0], [0, 1], [0.3, 0.7]])
    nearest, weights = torch.tensor([[1], [0], [0]]), torch.tensor([[1.0], [1], [0]])
    expected = torch.tensor([[0.5, 0.5], [0.5, 0.5], [0.3, 0.7]])
    torch.testing.assert_close(neighbours.spread(own, nearest, weights, 1), expected)


def test_a_neighbour_further_than_the_source_is_not_trusted():
    pair = F.normalize(torch.tensor([[1.0, 0], [1, 0.5]]))  # 0.106 apart
    _, weights = neighbours.links(pair, torch.tensor([0.5, 0.05]), count=10)
    assert weights[0] > 0.99
    assert weights[1] < 0.01


def test_the_guard_minds_real_losses_only():
    right, sure = np.ones(100, bool), np.eye(2)[np.arange(100) % 2]
    assert signs_of_harm(right, np.arange(100) >= 3, sure, sure) == []
    assert signs_of_harm(right[:0], right[:0], sure[:1], sure[1:2]) == []
    (sign,) = signs_of_harm(right, np.arange(100) >= 10, sure, sure)
    assert "lost 10 of the 100" in sign
    (sign,) = signs_of_harm(right, right, sure, 1 - sure)
    assert "changed 25 of the 25" in sign
