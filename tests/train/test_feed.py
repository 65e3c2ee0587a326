import math

import pytest
import torch
from torchvision.transforms.v2 import RandomResizedCrop
from torchvision.transforms.v2 import functional as vision

from mldan.golden import toy
from mldan.methods.triplets import drawn_triplets
from mldan.train import augment
from mldan.train.clock import Clock


def drawn(made, indices):
    batches = []
    for step in range(made.settings.steps):
        made.clock.step.fill_(step)
        batches.append(indices())
    return torch.stack(batches)


def test_each_domain_is_drawn_whole_before_any_image_repeats():
    made = toy.trainer("dann", target_size=5)
    assert sorted(drawn(made, made.feed.source_indices).flatten()[30:60]) == list(range(30))
    assert sorted(drawn(made, made.feed.target_indices).flatten()[5:10]) == list(range(5))


def test_held_out_images_are_neither_drawn_nor_mined():
    made = toy.trainer("ml-dan", validation_share=0.2)
    held_out = set(made.feed.held_out.tolist())
    members, real = made.feed.class_members(torch.arange(3), 100)
    assert len(held_out) == 6
    assert (
        set(drawn(made, made.feed.source_indices).flatten().tolist()) == set(range(30)) - held_out
    )
    assert set(members[real].tolist()) == set(range(30)) - held_out


def test_balanced_batches_hold_every_class_equally():
    made = toy.trainer("ila-da-dann")
    for batch in made.feed.labels[drawn(made, made.feed.source_indices)]:
        assert batch.bincount().tolist() == [3, 3, 3]
    assert len(made.feed.target_batch()) == 9


def test_mining_returns_a_violating_triplet_or_says_there_is_none():
    made = toy.trainer("ml-dan")
    bank, feed, pairs = made.method.bank, made.feed, torch.tensor([[0, 1], [0, 2]])
    margins = torch.full((3, 3), 5.0)
    assert not bank.mine(feed, pairs, margins, made.settings)[1].any()  # nothing is banked yet

    places = 100.0 * feed.labels
    places[3], places[4] = 60, 90  # an image of class 0 and one of class 1 stray together
    bank.remember(torch.arange(30), torch.nn.functional.pad(places[:, None], (0, 15)))
    mined, found = bank.mine(feed, pairs, margins, made.settings)
    assert found.tolist() == [True, False]
    anchor, positive, negative = mined[0].tolist()
    assert (anchor, feed.labels[positive], negative) == (3, 0, 4) and positive != 3


def test_mined_triplets_lead_the_source_batch():
    made, batches = toy.trainer("ml-dan", base_margin=1e4), []
    made.advance(8)
    fetch = made.feed.source_batch
    made.feed.source_batch = lambda indices: batches.append(indices) or fetch(indices)
    made.advance(12)
    for a, positive, b, c, other_positive, d, *_ in made.feed.labels[torch.stack(batches)]:
        assert a == positive != b and c == other_positive != d


def test_schedules_follow_their_formulas_and_start_again():
    settings = toy.settings_of("dann", steps=300, lr_decay=0.01, ramp_steps=100)
    clock = Clock(settings, 100, torch.device("cpu"))
    for step in (50, 150):
        clock.step.fill_(step)
        assert clock.learning_rate().item() == pytest.approx(0.01 * 1.5**-0.75)
        assert clock.ramp().item() == pytest.approx(2 / (1 + math.exp(-0.5)) - 1)


def test_the_optimiser_equals_torchs_sgd():
    ours, theirs = (toy.trainer("source-only", backbone_lr_share=0.1) for _ in range(2))
    groups = [
        {"params": theirs.network.encoder.parameters(), "lr": 0.001},
        {"params": [*theirs.network.neck.parameters(), *theirs.network.head.parameters()]},
    ]
    reference = torch.optim.SGD(groups, lr=0.01, momentum=0.9, nesterov=True, weight_decay=5e-4)
    for _ in range(3):
        for a, b in zip(ours.network.parameters(), theirs.network.parameters(), strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        ours.optimiser.step(torch.tensor(0.01))
        reference.step()
    torch.testing.assert_close(ours.network.state_dict(), theirs.network.state_dict())


@pytest.mark.parametrize("flip", [False, True])
def test_a_resampled_box_equals_torchvisions_crop(flip):
    images = torch.from_numpy(toy.domain(1, 0)[0])
    box = torch.tensor([[3.0, 5.0]]), torch.tensor([[12.0, 9.0]])
    ours = augment.resample(images, *box, torch.tensor([flip]), 16)
    theirs = vision.resized_crop(
        images.permute(0, 3, 1, 2).float(), 5, 3, 9, 12, [16, 16], antialias=False
    )
    torch.testing.assert_close(ours, theirs.flip(3) if flip else theirs, atol=1e-2, rtol=0)


def test_boxes_are_as_large_as_torchvisions():
    torch.manual_seed(0)
    image, crop = torch.zeros(3, 256, 256), RandomResizedCrop(224)
    boxes = [crop.make_params([image]) for _ in range(1000)]
    theirs = sum(box["height"] * box["width"] for box in boxes) / 1000 / 256**2
    ours = augment.random_sides(4000, 0.08, torch.device("cpu"))
    assert ours.max() <= 1
    assert ours.prod(1).mean().item() == pytest.approx(theirs, abs=0.025)


def test_any_violator_is_drawn_and_no_other():
    made = toy.trainer("ml-dan", violators="any")
    bank, feed, pairs = made.method.bank, made.feed, torch.tensor([[0, 1]])
    places = torch.arange(30.0)
    bank.remember(torch.arange(30), torch.nn.functional.pad(places[:, None], (0, 15)))
    drawn = {
        tuple(bank.mine(feed, pairs, torch.full((3, 3), 5.0), made.settings)[0][0].tolist())
        for _ in range(100)
    }
    assert all((a - p) ** 2 - (a - n) ** 2 + 5 > 0 and a != p for a, p, n in drawn)
    assert all(feed.labels[list(triplet)].tolist() == [0, 0, 1] for triplet in drawn)
    assert len(drawn) > 30  # The hardest would be one for each of the ten anchors.


def test_the_other_readings_scale_or_cut_off_their_terms():
    def first(term, **reading):
        made = toy.trainer("ml-dan", base_margin=1e4, **reading)
        made.method.bank.seen.fill_(True)
        made.advance(1)
        return made.log[term][0].item()

    assert first("binary", binary_term="mean") == pytest.approx(first("binary") / toy.CLASSES)
    assert first("triplet", triplets="mined-sum") == pytest.approx(
        first("triplet", triplets="mined") * 2 / 8
    )
    assert first("classification", mined_images="triplet-term") != first("classification")
    alone = {"binary_gradient": False, "triplet_weight": 0}
    weak, strong = (toy.trained("ml-dan", binary_weight=w, **alone) for w in (1e-9, 1.0))
    assert toy.same(weak.network, strong.network)


def test_feature_width_puts_a_trained_layer_before_all_heads():
    fresh = toy.trainer("ml-dan", feature_width=7).method
    trained = toy.trained("ml-dan", feature_width=7).method
    heads = trained.network.head, trained.binary, trained.metric, trained.discriminator
    assert [head[0][0].in_features for head in heads] == [7] * 4
    assert not toy.same(fresh.network.neck, trained.network.neck)


def test_a_zoom_keeps_half_of_the_image_or_more():
    torch.manual_seed(0)
    areas = augment.random_sides(4000, augment.SMALLEST_AREA["zoom"], torch.device("cpu")).prod(1)
    assert 0.5 - 1e-6 <= areas.min() < 0.51
    assert 0.97 < areas.max() <= 1


def test_without_mining_any_triplet_of_the_confused_pair_is_drawn():
    feed = toy.trainer("ml-dan").feed
    triplets, usable = drawn_triplets(feed, torch.tensor([[2, 0]]).expand(500, 2))
    assert usable.all()
    assert feed.labels[triplets].unique(dim=0).tolist() == [[2, 2, 0]]
    assert [len(column.unique()) for column in triplets.T] == [10, 10, 10]
