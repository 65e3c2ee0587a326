"""The later methods' losses, each against a case worked out by hand or another way to it."""

import math
from itertools import product

import pytest
import torch
from pytest import approx

from mldan.golden import toy
from mldan.methods import afn, atdoc, bnm, bsp, cdan_e, coral, dsan, fixbi, mla_da
from mldan.methods.kernels import five_gaussians
from mldan.methods.memory import Memory


def logits_of(*probabilities):
    return torch.tensor(probabilities).log()


def random_rows(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(0))


def assert_same_value_and_gradient(ours, expected, rows, tolerance):
    rows, wide = rows.requires_grad_(), rows.detach().double().requires_grad_()
    found, wanted = ours(rows), expected(wide)
    (found + wanted).backward()
    assert found.item() == approx(wanted.item(), rel=1e-4)
    assert (rows.grad - wide.grad).norm() < tolerance * wide.grad.norm()


def test_coral_compares_covariances_and_ignores_means():
    # The covariances are [[2, 0], [0, 0]] and [[2, 4], [4, 8]].
    rows = torch.tensor([[1.0, 0], [-1, 0], [11, 7], [9, 3]])
    assert coral.covariance_gap(rows).item() == approx((16 + 16 + 64) / (4 * 2**2))


def test_dsan_averages_over_the_classes_that_both_batches_have():
    features, labels = random_rows(8, 5), [0, 0, 1, 2]
    # Class 2 is never the target's likeliest, and class 3 is not in the source.
    target = [
        [0.7, 0.1, 0.1, 0.1],
        [0.2, 0.5, 0.2, 0.1],
        [0.1, 0.1, 0.2, 0.6],
        [0.4, 0.3, 0.2, 0.1],
    ]
    signed = [
        [1 / 2, 1 / 2, 0, 0, -7 / 14, -2 / 14, -1 / 14, -4 / 14],
        [0, 0, 1, 0, -0.1, -0.5, -0.1, -0.3],
    ]
    kernel, pairs = five_gaussians(features).tolist(), list(product(range(8), range(8)))
    expected = sum(w[i] * w[j] * kernel[i][j] for w in signed for i, j in pairs) / 2
    logits = logits_of(*target).requires_grad_()
    found = dsan.local_mmd(features, torch.tensor(labels), logits)
    assert found.item() == approx(expected, rel=1e-5)
    assert not found.requires_grad


def test_dsan_is_zero_without_a_shared_class():
    logits = torch.tensor([[-200.0, 0], [-200, 0]])
    assert dsan.local_mmd(random_rows(4, 3), torch.tensor([0, 0]), logits).item() == 0


def test_bsp_adds_each_domains_largest_squared_singular_value():
    rows = torch.tensor([[3.0, 0], [0, 2], [1, 1], [1, 1]])
    assert bsp.spectral_penalty(rows).item() == approx(9 + 4)
    assert bsp.spectral_penalty(torch.zeros(4, 2)).item() == 0


@pytest.mark.parametrize("floor", [0, -math.inf], ids=["rectified", "without a leading direction"])
def test_bsp_agrees_with_the_svd(floor):
    def by_svd(rows):
        return sum(torch.linalg.svdvals(half)[0] ** 2 for half in rows.chunk(2))

    rows = random_rows(64, 256).clamp(min=floor)
    assert_same_value_and_gradient(bsp.spectral_penalty, by_svd, rows, 1e-3)


def test_afn_lengthens_every_row_at_one_pace():
    rows = torch.tensor([[3.0, 4], [0, 100]], requires_grad=True)
    afn.norm_shortfall(rows).backward()
    assert rows.grad.flatten().tolist() == approx([-1.2, -1.6, 0, -2])


def test_afns_dropout_keeps_the_squared_length():
    torch.manual_seed(0)
    dropout, ones = afn.LengthKeepingDropout(), torch.ones(100_000)
    assert dropout(ones).square().mean().item() == approx(1, abs=0.02)
    assert (dropout(ones) == 0).any()
    assert torch.equal(dropout.eval()(ones), ones)


def test_bnm_of_sure_predictions_is_the_mean_root_of_the_counts():
    sure = torch.eye(3)[[0, 0, 0, 0, 1]]
    assert bnm.mean_singular_value(sure).item() == approx((2 + 1 + 0) / 3)


@pytest.mark.parametrize(("classes", "scale"), list(product([7, 31, 65], [0.3, 3, 10])))
def test_bnm_agrees_with_the_svd(classes, scale):
    assert_same_value_and_gradient(
        lambda logits: bnm.mean_singular_value(logits.softmax(1)),
        lambda logits: torch.linalg.svdvals(logits.softmax(1)).mean(),
        scale * random_rows(32, classes),
        1e-2,
    )


def test_votes_come_from_the_nearest_others_by_cosine():
    memory, features = Memory(4, 2, 4), torch.tensor([[1.0, 0], [0.1, 0.01], [1, 1], [50, 90]])
    memory.remember(torch.arange(4), features, torch.eye(4))
    asked = torch.tensor([0, 3])
    assert memory.votes(asked, features[asked], 2).tolist() == [[0, 1, 1, 0], [0, 1, 1, 0]]
    assert memory.votes(asked, features[asked], 9).tolist() == [[0, 1, 1, 1], [1, 1, 1, 0]]


def test_memory_keeps_the_first_copy_of_a_repeated_image():
    memory = Memory(2, 2, 2)
    memory.remember(torch.tensor([1, 1]), 3 * torch.eye(2), torch.eye(2))
    assert memory.directions[1].tolist() == [1, 0]
    assert memory.predictions.tolist() == [[0.5, 0.5], [1, 0]]


def test_atdoc_sharpens_and_balances_over_the_batch():
    found = atdoc.sharpened(logits_of([0.8, 0.2], [0.4, 0.6]))
    assert found.flatten().tolist() == approx([0.8, 0.1, 0.2, 0.9])


def test_atdoc_weighs_each_row_by_its_winning_votes():
    logits, votes = logits_of([0.8, 0.2], [0.4, 0.6]), torch.tensor([[1.0, 3], [1, 0]])
    assert atdoc.voted_loss(logits, votes).item() == approx(
        -(3 * math.log(0.2) + math.log(0.4)) / 4
    )


def test_atdoc_remembers_what_the_updated_network_says_in_evaluation_mode():
    made = toy.trainer("atdoc", augment="none")
    indices, batch = made.feed.target_indices(), made.feed.target_batch()
    made.advance(1)
    assert made.network.training
    expected = atdoc.sharpened(made.network.eval()(batch))
    torch.testing.assert_close(made.method.memory.predictions[indices], expected)


def test_aad_attracts_to_neighbours_and_ever_less_disperses_the_batch():
    made = toy.trainer("aad", augment="none", attraction_weight=1, dispersion_weight=1)
    made.advance(9)  # Half of its six adapting steps.
    terms = next(made.method.step(made.feed, made.clock)).terms
    batch, memory = made.feed.target_indices().tolist(), made.method.memory
    own = made.network(made.feed.target_batch()).softmax(1)
    near = rest = 0
    for row, image in enumerate(batch):
        cosines = memory.directions @ memory.directions[image]
        nearest = [other for other in cosines.argsort(descending=True) if other != image][:3]
        near += sum(own[row] @ memory.predictions[other] for other in nearest).item()
        rest += sum(own[row] @ own[other] for other in range(8) if other != row).item()
    assert terms["attraction"].item() == approx(-near / 8, rel=1e-4)
    assert terms["dispersion"].item() == approx(
        rest / (8 * 7) * toy.CLASSES / (1 + 10 / 2), rel=1e-4
    )


def test_cdan_e_weighs_a_sure_row_by_two_and_an_even_one_by_less():
    said_source, classes = torch.tensor([[0.8], [0.4]]).logit(), torch.tensor([[50.0, 0], [0, 0]])
    found = cdan_e.weighted_domain_loss(said_source, classes.requires_grad_())
    assert found.item() == approx(-(2 * math.log(0.8) + 1.5 * math.log(0.6)) / 3.5)
    assert not found.requires_grad


def test_mla_da_widens_the_margins_of_unsure_classes():
    logits = logits_of([0.6, 0.3, 0.1], [0.7, 0.1, 0.2], [0.05, 0.15, 0.8])
    assert mla_da.class_margins(logits, 5).tolist() == approx([5 + 3 * 0.5, 5, 5 + 3 * 0.15])


def test_mla_da_takes_the_anchors_margin_and_plain_distances():
    points, labels = torch.tensor([[0.0], [3], [5]]), torch.tensor([0, 0, 1])
    # The hinges: 3 - 5 + 1 is below zero, then 3 - 2 + 1, and 0 - 2 + 6.
    found = mla_da.triplet_loss(points, labels, torch.tensor([1.0, 6]))
    assert found.item() == approx((0 + 2 + 4) / 3, abs=1e-5)


def test_fixbi_penalises_its_own_unsure_guesses_and_learns_the_others_sure_ones():
    first, second = [[0.9, 0.1], [0.1, 0.9], [0.6, 0.4]], [[0.3, 0.7], [0.2, 0.8], [0.2, 0.8]]
    logits = logits_of(first, second)
    labels, sure = fixbi.guesses(logits, 1)
    assert labels.tolist() == [[0, 1, 0], [1, 1, 1]]
    assert sure.tolist() == [[True, True, False], [False, True, True]]
    assert fixbi.guesses(logits, 2)[1].all()
    assert fixbi.self_penalty(logits, labels, sure).item() == approx(-math.log(0.4 * 0.3))
    assert fixbi.matching(logits, labels, sure).item() == approx(
        -math.log(0.3 * 0.8) / 2 - math.log(0.9 * 0.4) / 2
    )


def test_fixbi_mixes_inputs_and_labels_in_opposite_ratios():
    made = toy.trainer("fixbi", augment="none")
    made.advance(10)
    terms = next(made.method.step(made.feed, made.clock)).terms
    (source, labels), target = made.feed.source_batch(), made.feed.target_batch()
    networks, expected = (made.network, made.method.partner), 0
    for network, ratio in zip(networks, (0.3, 0.7), strict=True):
        wanted = torch.eye(3)[labels] * ratio + torch.eye(3)[network(target).argmax(1)] * (
            1 - ratio
        )
        mixed = network(ratio * source + (1 - ratio) * target).log_softmax(1)
        expected -= (wanted * mixed).sum(1).mean().item()
    first, second = (network((source + target) / 2) for network in networks)
    assert (terms["classification"] + terms["pseudo_labels"]).item() == approx(expected, rel=1e-4)
    assert terms["consistency"].item() == approx((first - second).square().mean().item(), rel=1e-3)


def test_fixbis_partner_starts_as_a_copy_and_its_backbone_learns_at_the_same_rate():
    # On equal mixes the two have the same gradients, so they stay equal only under equal rates.
    made = toy.trainer("fixbi", source_ratio=0.5, backbone_lr_share=0.1, weight_decay=0.5)
    made.advance(made.source_steps)
    before = made.network.encoder.body[0].weight.clone()
    made.advance(made.settings.steps)
    assert (made.network.encoder.body[0].weight - before).abs().max() > 1e-3
    torch.testing.assert_close(made.method.partner.state_dict(), made.network.state_dict())
