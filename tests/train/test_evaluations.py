import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn
from torch.nn import functional as F

from mldan.evaluate import label_free, noise, scoring
from mldan.evaluate.distance import confused_distances
from mldan.evaluate.embedding import embedding
from mldan.evaluate.quick_gradient import with_quick_gradient
from mldan.golden import toy
from mldan.plan.settings import NoiseSettings
from mldan.records.schema import Confusion


def test_scores_by_hand():
    seen = {"step": 1, "source_validation": None, "information": 0, "bnm": 0, "class_ami": 0}
    labels, observed = np.array([0, 0, 0, 0, 1]), [{**seen, "predicted": [0, 1, 1, 0, 1]}]
    scores = scoring.score(observed, [0, 0, 0, 0, 0], labels, ["cat", "dog"], "per-class")
    assert (scores.accuracy, scores.overall_accuracy) == (75, 60)
    assert scores.target_batch_norm_accuracy == 50
    assert scores.class_accuracy == {"cat": 50, "dog": 100}
    assert scores.confusions == [Confusion(true="cat", predicted="dog", count=2, example=1)]


def test_the_history_shrinks_where_it_would_cost_over_a_tenth():
    settings = toy.settings_of("dann", steps=5000, batch_size=32)
    assert scoring.history_steps(settings, 2817) == list(range(500, 5001, 500))
    assert scoring.history_steps(settings, 40_000) == [2500, 5000]
    assert scoring.history_steps(settings, 10**6) == [5000]


def test_label_free_scores_prefer_clean_classes_to_collapse():
    features = torch.tensor([[0.0], [0.1], [5.0], [5.1]])
    clean, collapsed = (50.0 * F.one_hot(torch.tensor(c), 2) for c in ([0, 0, 1, 1], [0] * 4))
    assert label_free.bnm(clean) == approx(2 * math.sqrt(2) / 4)
    assert label_free.bnm(collapsed) == approx(2 / 4)
    assert label_free.class_ami(features, clean) == approx(1)
    assert label_free.class_ami(features, collapsed) == 0


@pytest.mark.parametrize("width", [64, 224])
def test_level_three_and_a_half_is_thirteen_grey_levels_at_any_size(width):
    direction = torch.randn(2, 3, width, width)
    rms = (3.5 * noise.unit_noise(direction, "rows")).square().mean().sqrt()
    assert rms.item() * 0.226 * 255 == approx(13.5, abs=0.05)
    assert noise.unit_noise(direction, "image").flatten(1).norm(dim=1).tolist() == approx(
        [1, 1], abs=1e-4
    )


def test_the_direction_is_the_gradient_of_the_divergence():
    torch.manual_seed(0)
    model, images = nn.Linear(5, 3).double(), torch.randn(4, 5).double()
    probe = (0.1 * torch.randn(4, 5).double()).requires_grad_()
    clean, probed = model(images).detach(), model(images + probe)
    ours = noise.adversarial_direction(clean, probed, probe)
    divergence = F.kl_div(probed.log_softmax(1), clean.softmax(1), reduction="sum")
    [expected] = torch.autograd.grad(divergence, probe)
    torch.testing.assert_close(F.normalize(ours), F.normalize(expected), atol=1e-5, rtol=0)


class Doubled(nn.Conv2d):
    def forward(self, images):
        return 2 * super().forward(images)


def odd_layers():
    return nn.Sequential(
        nn.Conv2d(3, 6, 3, stride=2, padding=2, dilation=2, groups=3),
        nn.ReLU(inplace=True),
        nn.Conv2d(6, 6, 3, padding="same"),
        nn.Conv2d(6, 6, 3, padding=1, padding_mode="reflect"),
        Doubled(6, 6, 1),
        nn.Linear(8, 5),
    )


@pytest.mark.parametrize("build", [toy.encoder, odd_layers])
def test_the_quick_gradient_keeps_the_outputs_and_the_direction(build):
    torch.manual_seed(0)
    trunk = build().eval().requires_grad_(False)
    images = torch.randn(4, 3, 16, 16, requires_grad=True)
    quick = with_quick_gradient(trunk, images, replace(toy.CPU, bf16=True))
    exact = trunk(images)
    assert torch.equal(quick, exact)
    rough, true = (torch.autograd.grad(each.square().sum(), images)[0] for each in (quick, exact))
    assert 0 < (rough - true).norm() / true.norm() < 0.01


def test_adversarial_noise_hurts_more_than_random_noise_whoever_shares_the_test():
    made = [toy.trained("source-only", seed=seed, steps=100, lr=0.05) for seed in (0, 1)]
    networks = [m.network.eval().requires_grad_(False) for m in made]
    given = (made[0].feed.source, toy.domain(30, 1)[1], "overall", NoiseSettings(levels=(0, 15)))
    together = noise.noise_test(nn.Identity(), networks, *given, toy.CPU)
    clean, noisy = together[1].levels
    assert clean.accuracy == 100
    assert noisy.accuracy < noisy.random_noise_accuracy - 10
    assert noise.noise_test(nn.Identity(), networks[1:], *given, toy.CPU) == together[1:]


def test_distances_by_hand():
    angles = torch.tensor([0.0, 60, 90, 180]).deg2rad()
    features = 3 * torch.stack([angles.cos(), angles.sin()], 1)
    confusion = Confusion(true="a", predicted="b", count=1, example=1)
    result = confused_distances(features, np.array([0, 0, 1, 2]), ["a", "b", "c"], confusion)
    near = 1 - math.sqrt(3) / 2
    assert result.farthest_positive.model_dump() == {"index": 0, "label": "a", "distance": 0.5}
    assert (result.nearest_negative.index, result.nearest_negative.label) == (2, "b")
    assert result.nearest_negative.distance == approx(near, abs=1e-4)
    assert (result.anchors, result.mean_nearest_negative) == (2, approx((1 + near) / 2, abs=1e-4))


def test_the_picture_of_pooled_sources_samples_them_all(monkeypatch):
    monkeypatch.setattr("mldan.evaluate.embedding.POINTS_PER_DOMAIN", 6)
    made, labels = toy.trained("source-only"), np.repeat([0, 1, 2], 10)
    both = (made.feed.source,) * 2, (labels, labels)
    result = embedding(made.network, *both, [*"abc"], toy.CPU, pooled=True)
    assert result.labels[:6] == [0, 0, 1, 1, 2, 2]


def test_the_affinity_picture_of_a_domain_with_itself_is_block_diagonal():
    made, labels = toy.trained("source-only", steps=100, lr=0.05), toy.domain(30, 1)[1]
    result = embedding(made.network, (made.feed.source,) * 2, (labels, labels), [*"abc"], toy.CPU)
    matrix, blocks = np.array(result.affinity), 2 * np.kron(np.eye(3), np.ones((4, 4))) - 1
    assert len(result.points) == 60 and (matrix != 0).any(0).sum() == 7
    assert (matrix == blocks)[matrix != 0].all()
