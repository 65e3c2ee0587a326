"""Each loss against a case worked out by hand, or a plain loop written from its formula."""

import math
from collections import Counter
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from mldan.methods import affinity, dan, jan, losses, mada, mcc, mcd, mdd, ml_dan, shot, triplets
from mldan.models.layers import reverse_gradient

seeds = st.integers(0, 1000)


def rows(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def logits_of(*probabilities):
    return torch.tensor(probabilities).log()


def test_entropy():
    assert losses.entropy(logits_of([0.5, 0.25, 0.25])).item() == approx(1.5 * math.log(2))


def test_information_is_greatest_for_sure_and_varied_predictions():
    assert losses.information(torch.tensor([[50.0, 0], [0, 50]])).item() == approx(math.log(2))
    assert losses.information(torch.tensor([[50.0, 0], [50, 0]])).item() == approx(0, abs=1e-6)


def test_domain_loss_calls_the_source_one():
    said_source = torch.tensor([[0.8], [0.4]]).logit()
    assert losses.domain_loss(said_source).item() == approx(-(math.log(0.8) + math.log(0.6)) / 2)


def test_reversal_negates_and_scales_the_gradient_only():
    x = torch.tensor([3.0], requires_grad=True)
    y = reverse_gradient(x, torch.tensor(0.25))
    (2 * y).backward()
    assert (y.item(), x.grad.item()) == (3.0, -0.5)


def test_conditioning_is_the_outer_product_with_a_detached_prediction():
    logits = logits_of([0.25, 0.75]).requires_grad_()
    joined = losses.conditioned(torch.tensor([[4.0, 8.0]]), logits)
    assert joined[0].tolist() == approx([1, 2, 3, 6])
    assert not joined.requires_grad


def five_gaussian_kernel(points):
    mean = sum(math.dist(a, b) ** 2 for a, b in product(points, points)) / len(points) ** 2
    return lambda i, j: sum(
        math.exp(-(math.dist(points[i], points[j]) ** 2) / (2 * ratio * mean))
        for ratio in (1 / 8, 1 / 4, 1 / 2, 1, 2)
    )


@given(seeds)
def test_linear_mmd(seed):
    features = rows(seed, 8, 3)
    k = five_gaussian_kernel(features.tolist())
    pairs = [(j, (j + 1) % 4) for j in range(4)]
    terms = [k(a, b) + k(4 + a, 4 + b) - k(a, 4 + b) - k(b, 4 + a) for a, b in pairs]
    assert dan.linear_mmd(features).item() == approx(sum(terms) / 4, abs=1e-4)


@given(seeds)
def test_joint_mmd(seed):
    features, p = rows(seed, 6, 3), rows(seed + 1, 6, 4).softmax(1)
    on_features = five_gaussian_kernel(features.tolist())

    def mean(first, second):
        values = [
            on_features(i, j) * math.exp(-(math.dist(p[i], p[j]) ** 2) / (2 * 0.92**2))
            for i, j in product(first, second)
            if i != j
        ]
        return sum(values) / len(values)

    source, target = range(3), range(3, 6)
    expected = mean(source, source) + mean(target, target) - 2 * mean(source, target)
    assert jan.joint_mmd(features, p).item() == approx(expected, abs=1e-4)


def test_madas_batched_discriminators_are_separate_networks():
    together, inputs = mada.Discriminators(3, 4, 5).eval(), 100 * rows(0, 3, 6, 4)
    for k in range(3):
        w = [weight[k] for weight in together.weights]
        alone = ((inputs[k] @ w[0]).relu() @ w[1]).relu() @ w[2]
        torch.testing.assert_close(together(inputs)[k], alone)


def test_mcd_terms():
    logits = logits_of([[0.9, 0.1], [0.6, 0.4]], [[0.1, 0.9], [0.2, 0.8]])
    assert mcd.discrepancy(logits).item() == approx((0.3 + 0.3 + 0.1 + 0.1) / 4)
    expected = -math.log(0.5) - (math.log(0.4) + math.log(0.6)) / 2
    assert mcd.imbalance(logits).item() == approx(expected, abs=1e-4)


def test_class_confusion():
    p = [[0.8, 0.2], [0.5, 0.5]]
    w = [1 + math.exp(sum(x * math.log(x) for x in row)) for row in p]
    c = [[sum(w[n] * p[n][i] * p[n][j] for n in (0, 1)) for j in (0, 1)] for i in (0, 1)]
    expected = (c[0][1] / sum(c[0]) + c[1][0] / sum(c[1])) / 2
    assert mcc.class_confusion(logits_of(*p)).item() == approx(expected)


def test_margin_disparity_follows_the_main_heads_choice():
    main, auxiliary = logits_of([0.9, 0.1], [0.3, 0.7]), logits_of([0.6, 0.4], [0.8, 0.2])
    expected = -4 * math.log(0.6) - math.log(1 - 0.2)
    assert mdd.margin_disparity(main, auxiliary, 4).item() == approx(expected, abs=1e-5)


def test_centroids_overrule_a_lone_wrong_prediction():
    features = torch.tensor([[9.0, 0], [9, 1], [8, 1], [0, 9], [1, 9]])
    logits = logits_of(*[[0.9, 0.09, 0.01]] * 2, [0.4, 0.59, 0.01], *[[0.09, 0.9, 0.01]] * 2)
    assert shot.centroid_labels(features, logits).tolist() == [0, 0, 0, 1, 1]


def test_binary_loss_sums_over_classes():
    logits = torch.tensor([[0.9, 0.2], [0.3, 0.6]]).logit()
    expected = -sum(map(math.log, (0.9, 0.8, 0.7, 0.6))) / 2
    assert ml_dan.binary_loss(logits, torch.tensor([0, 1])).item() == approx(expected)


def test_critical_samples_have_the_smallest_gaps():
    predictions = torch.tensor([[0.9, 0.1, 0.0], [0.1, 0.5, 0.6], [0.7, 0.1, 0.4]])
    pairs, gaps = triplets.critical_pairs(predictions, 2)
    assert pairs.tolist() == [[2, 1], [0, 2]]
    assert gaps.tolist() == approx([0.1, 0.3])


def test_a_margin_is_the_mean_of_its_own_pairs_thresholds():
    margins = triplets.Margins(3, base=5.0, gap_weight=2.0)
    margins.observe(torch.tensor([[0, 1], [1, 0]]), torch.tensor([math.exp(-1), math.exp(-2)]))
    margins.observe(torch.tensor([[0, 1], [1, 2]]), torch.tensor([math.exp(-6), 0.0]))
    assert margins()[0, 1].item() == margins()[1, 0].item() == approx((7 + 9 + 17) / 3)
    assert margins()[0, 2].item() == 5
    assert margins()[1, 2].item() == approx(5 + 2 * math.log(1e6))


def test_triplet_losses():
    embeddings, labels = torch.tensor([[0.0], [2.0], [3.0], [10.0]]), torch.tensor([0, 0, 1, 2])
    margins = torch.tensor([[0.0, 6, 1], [6, 0, 1], [1, 1, 0]])
    by_anchor = [4 - 9 + 6, 4 - 1 + 6, 0 - 1 + 6, 0]
    assert triplets.batch_triplet_loss(embeddings, labels, margins).item() == sum(by_anchor) / 4
    plain = [2 - 3 + 6, 2 - 1 + 6, 0 - 1 + 6, 0]
    assert triplets.batch_triplet_loss(embeddings, labels, margins, "plain").item() == approx(
        sum(plain) / 4
    )
    for found, expected in ((True, 1), (False, 0)):
        mined = triplets.mined_triplet_loss(embeddings, labels, margins, torch.tensor([found]))
        assert mined.item() == expected


@given(seeds)
def test_affinities_and_contrast_equal_the_posters_loops(seed):
    source, target, labels = rows(seed, 9, 4), rows(seed + 1, 9, 4), [0, 1, 2] * 3
    phi = [[1 / (1 + math.dist(s, t)) for t in target.tolist()] for s in source.tolist()]
    pseudo, confidence = [], []
    for j in range(9):
        nearest = sorted(range(9), key=lambda i: -phi[i][j])
        votes = Counter(labels[i] for i in nearest[:5])
        nearness = {c: sum(phi[i][j] for i in nearest[:5] if labels[i] == c) for c in votes}
        pseudo.append(max(votes, key=lambda c: (votes[c], nearness[c])))
        like = [phi[i][j] for i in nearest if labels[i] == pseudo[j]]
        unlike = [phi[i][j] for i in nearest if labels[i] != pseudo[j]]
        confidence.append(sum(like[:3]) / sum(unlike[:3]))
    kept = sorted(range(9), key=lambda j: -confidence[j])[:5]
    terms = []
    for i in range(9):
        positive = sum(math.exp(phi[i][j]) for j in kept if pseudo[j] == labels[i])
        negative = sum(math.exp(phi[i][j]) for j in kept if pseudo[j] != labels[i])
        if positive and negative:
            terms.append(-math.log(positive / (positive + negative)))

    similarity = affinity.similarities(source, target)
    matrix = affinity.affinities(similarity, torch.tensor(labels), 5, 3, 0.65)
    assert matrix.tolist() == [
        [(j in kept) * (1 if pseudo[j] == label else -1) for j in range(9)] for label in labels
    ]
    loss = affinity.multi_sample_contrast(similarity, matrix).item()
    assert loss == approx(sum(terms) / max(1, len(terms)), abs=1e-5)


LABELS = torch.tensor([0, 0, 0, 0, 1, 1, 1, 1])
LOSSES = {
    "entropy": lambda x: losses.entropy(x).mean(),
    "information": losses.information,
    "domain": lambda x: losses.domain_loss(x[:, :1]),
    "mmd": dan.linear_mmd,
    "joint mmd": lambda x: jan.joint_mmd(x, x.softmax(1)),
    "confusion": mcc.class_confusion,
    "disparity": lambda x: mdd.margin_disparity(x, x, 4),
    "imbalance": lambda x: mcd.imbalance(torch.stack([x, x], 1)),
    "triplet": lambda x: triplets.batch_triplet_loss(x, LABELS, torch.ones(2, 2)),
    "one-class triplet": lambda x: triplets.batch_triplet_loss(x, 0 * LABELS, torch.ones(2, 2)),
    "contrast": lambda x: affinity.multi_sample_contrast(
        affinity.similarities(x, x), torch.ones(8, 8)
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_losses_stay_finite_on_identical_saturated_rows(name):
    x = torch.tensor([[1e3, -1e3]] * 8, requires_grad=True)
    loss = LOSSES[name](x)
    loss.backward()
    assert loss.isfinite() and x.grad.isfinite().all()
