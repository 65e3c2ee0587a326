"""A backbone's features are the same however the work is shared out."""

import threading

import numpy as np
import pytest
import timm
import torch
from torch import nn

from mldan.models.backbones import build_backbone
from mldan.train.compute import Compute
from mldan.train.features import extract
from mldan.train.inputs import View
from mldan.train.lanes import side_by_side

CPU = torch.device("cpu")


@pytest.fixture
def with_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def features(pixels):
    torch.manual_seed(0)
    trunk = nn.Sequential(nn.Conv2d(3, 4, 56, stride=56), nn.Flatten())
    parts = extract(trunk, View(224), pixels, len(pixels), Compute(CPU, bf16=False))
    return np.concatenate(list(parts))


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_an_image_has_its_own_features_among_any_others(with_threads, threads):
    pixels = np.random.default_rng(0).integers(256, size=(71, 224, 224, 3), dtype=np.uint8)
    with_threads(threads)
    together = features(pixels)
    assert together.shape == (71, 64)
    for place in (0, 5, 64, 70):
        assert np.array_equal(together[place], features(pixels[place : place + 1])[0])


@pytest.mark.parametrize(("threads", "lanes"), [(1, 1), (2, 2), (5, 1), (6, 3), (8, 4)])
def test_lanes_use_every_thread_and_give_them_back(with_threads, threads, lanes):
    with_threads(threads)
    together = threading.Barrier(lanes, timeout=60)

    def work(item):
        together.wait()
        return item, torch.get_num_threads()

    assert list(side_by_side(work, range(12), CPU)) == [(n, threads // lanes) for n in range(12)]
    later = []
    thread = threading.Thread(target=lambda: later.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    assert later == [torch.get_num_threads()] == [threads]


def test_a_failure_in_a_lane_reaches_the_caller(with_threads):
    with_threads(2)
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda n: 1 / n, [2, 1, 0, 3], CPU))
    assert torch.get_num_threads() == 2


@pytest.mark.parametrize("name", ["test_vit", "test_vit2", "test_vit3"])
def test_a_transformer_gives_timms_own_features_and_gradients_however_it_pools(name):
    torch.manual_seed(0)
    theirs = timm.create_model(name, num_classes=0, img_size=64).eval()
    ours, outcomes = build_backbone(name, 64, theirs.state_dict()), []
    images = torch.randn(3, 3, 64, 64, requires_grad=True)
    for network in (ours, theirs):
        found = network(images)
        outcomes.append((found, *torch.autograd.grad(found[:, 0].sum(), images)))
    torch.testing.assert_close(*outcomes)
