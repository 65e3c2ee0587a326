"""Our own two methods and the guard, on made-up features."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from mldan.adapt import Options
from mldan.adapt.guard import needless, signs_of_harm
from mldan.adapt.model import ON_CPU, look
from mldan.adapt.recipe import settings_for
from mldan.methods import graph, probe, settling
from mldan.methods.base import method_class
from mldan.models.backbones import adapter
from mldan.train.feed import Problem
from mldan.train.inputs import Inputs
from mldan.train.loop import Trainer

CLASSES, WIDTH = 8, 32


def outcome(method, counts, shift=1.3, noise=0.8, given=0, seed=0):
    """Target accuracy and measured shift, where each class's cluster has moved its own way."""
    rng = np.random.default_rng(seed)
    centres, moves = rng.normal(size=(2, CLASSES, WIDTH))
    source_labels, labels = np.arange(CLASSES).repeat(40), np.arange(CLASSES).repeat(counts)
    source, target = (
        (means + noise * rng.normal(size=means.shape)).astype(np.float16)
        for means in (centres[source_labels], (centres + shift * moves)[labels])
    )
    device, handed = ON_CPU.device, np.full(len(labels), -1)
    chosen = np.linspace(0, len(labels) - 1, given).astype(int)
    handed[chosen] = labels[chosen]
    problem = Problem(
        Inputs(source, device), source_labels, Inputs(target, device), CLASSES, handed
    )
    settings = settings_for(method, Options(settings={"steps": 250}), 0)
    trained = Trainer(
        method_class(method), lambda: adapter(WIDTH, settings.adapter), problem, settings, 0, ON_CPU
    )
    trained.advance(settings.steps)
    right = look(trained.network, target).labels == labels
    return 100 * right.mean(), trained.method.trace()


@pytest.mark.parametrize("method", ["neighbours", "consensus"])
@pytest.mark.parametrize(
    "counts", [[40] * 8, [100, 65, 42, 28, 18, 12, 8, 5], [0, 40] * 4], ids=["even", "tail", "half"]
)
def test_it_beats_source_only_whatever_the_classes_shares(method, counts):
    after, before = (
        np.mean([outcome(each, counts, shift=1.6, seed=seed)[0] for seed in range(6)])
        for each in (method, "source-only")
    )
    assert after > before + 2


@pytest.mark.parametrize("counts", [[150, 150] + [0] * 6, [0] * 5 + [100] * 3])
def test_consensus_does_no_harm_to_a_target_with_few_of_the_classes(counts):
    assert outcome("consensus", counts)[0] >= outcome("source-only", counts)[0]


def test_classes_that_do_not_follow_the_clusters_are_left_alone_until_labels_are_given():
    without, measured = outcome("consensus", 40, shift=2.5, noise=2.2)
    assert needless(measured | {"shift": 1}) == needless({"purity": 0})
    assert outcome("consensus", 40, shift=2.5, noise=2.2, given=24)[0] > without + 10


def test_purity_by_hand():
    angles = torch.tensor([0.0, 0.1, 0.5, 1.2])
    rows = torch.stack([angles.cos(), angles.sin()], 1)
    # With two of a class, only the nearest counts. The third image's is of the other class.
    assert graph.purity(rows, torch.tensor([0, 0, 1, 1])) == ((1 + 0.5) / 2 - 0.5) / 0.5


def test_the_probe_weighs_each_class_the_same():
    logits, labels = (
        torch.tensor([[0.0, 0.0]] * 3 + [[math.log(3), 0.0]]),
        torch.tensor([0, 0, 0, 1]),
    )
    weights = probe.class_weights(SimpleNamespace(labels=labels, classes=2))
    expected = (math.log(2) + math.log(4)) / 2
    assert probe.balanced(logits, labels, weights).item() == pytest.approx(expected)


def test_one_label_corrects_the_logits_to_the_mode_of_its_posterior():
    target, given = torch.eye(2), settling.Given(torch.tensor([0]), torch.tensor([1]))
    corrected = settling._Correction(target, given, 0)(torch.zeros(2, 2))
    # At the mode, the change is the prior's variance times what the label still lacks.
    lacking = 1 - corrected[0].softmax(0)[1].item()
    near, far = (
        settling.EVERYWHERE[0] + settling.NEARBY * math.exp(-d / settling.NEAR[0]) for d in (0, 2)
    )
    assert corrected[:, 1].tolist() == pytest.approx([near * lacking, far * lacking], rel=1e-2)


def test_a_large_target_is_searched_in_parts(monkeypatch):
    sizes, links = [], graph.links
    monkeypatch.setattr(graph, "MOST_COMPARED", 110)
    monkeypatch.setattr(graph, "links", lambda *a: sizes.append(len(a[0])) or links(*a))
    assert outcome("neighbours", 40)[0] > outcome("source-only", 40)[0] + 2
    assert sizes == [107, 107, 106]


def test_the_nearest_rows_are_found_across_blocks_and_none_is_its_own(monkeypatch):
    monkeypatch.setattr(graph, "AT_ONCE", 2)
    angles = torch.tensor([0.0, 1.0, 0.1, 1.3, 0.4])
    rows = torch.stack([angles.cos(), angles.sin()], 1)
    cosines, places = graph.most_alike(rows, 2)
    assert places.tolist() == [[2, 4], [3, 4], [0, 4], [1, 4], [2, 0]]
    assert cosines[:, 0].acos().tolist() == pytest.approx([0.1, 0.3, 0.1, 0.3, 0.3], abs=1e-4)
    assert graph.most_alike(rows, 1, rows[:2])[1].flatten().tolist() == [0, 1, 0, 1, 0]


def test_it_tells_a_shift_from_none():
    assert needless(outcome("neighbours", 40, shift=0)[1])
    assert not needless(outcome("neighbours", 40)[1])


def test_spreading_by_hand():
    # Two rows linked with weight 1: each becomes (its own + the other's) / 2. The third is alone.
    own = torch.tensor([[1.0, 0], [0, 1], [0.3, 0.7]])
    nearest, weights = torch.tensor([[1], [0], [0]]), torch.tensor([[1.0], [1], [0]])
    expected = torch.tensor([[0.5, 0.5], [0.5, 0.5], [0.3, 0.7]])
    torch.testing.assert_close(graph.spread(own, nearest, weights, 1), expected)


def test_a_neighbour_further_than_the_source_is_not_trusted():
    pair = F.normalize(torch.tensor([[1.0, 0], [1, 0.5]]))  # 0.106 apart
    _, weights = graph.links(pair, torch.tensor([0.5, 0.05]), count=10, reach=0.85)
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
