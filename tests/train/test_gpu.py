"""The GPU's fast path. All skip without a GPU."""

from dataclasses import replace

import pytest
import torch

from mldan.evaluate.noise import noise_test
from mldan.evaluate.scoring import observe, predict_with_target_batch_norm
from mldan.golden import toy
from mldan.plan.settings import NoiseSettings, method_names
from mldan.train import gpu
from mldan.train.compute import Compute
from mldan.train.resume import load_state, save_state

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
every_method = pytest.mark.parametrize("method", method_names())
PLAIN = Compute(torch.device("cuda"), bf16=False)
GRAPHS = replace(PLAIN, graphs=True)
STEPS = 24


@pytest.fixture(autouse=True)
def repeatable(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)


def assert_agree(first, second):
    torch.testing.assert_close(
        first.method.state_dict(), second.method.state_dict(), atol=1e-3, rtol=1e-3
    )
    torch.testing.assert_close(first.log, second.log, atol=1e-3, rtol=1e-3)


@every_method
def test_steps_in_bf16_with_finite_losses(method):
    made = toy.trained(method, compute=replace(GRAPHS, bf16=True), steps=STEPS)
    assert made.clock.step.item() == STEPS
    assert all(losses.isfinite().all() for losses in made.log.values())
    assert len(observe(made, made.feed.target)["predicted"]) == 21
    assert len(predict_with_target_batch_norm(made, made.feed.target)) == 21


@every_method
def test_graphs_agree_with_plain_steps(method):
    # Capturing a graph fails on any wait for the device, so this also shows that there is none.
    assert_agree(*(toy.trained(method, compute=c, steps=STEPS) for c in (PLAIN, GRAPHS)))


def test_the_compiled_encoder_agrees_with_plain_steps():
    fast = replace(GRAPHS, compile=True)
    assert_agree(*(toy.trained("ml-dan", compute=c, steps=STEPS) for c in (PLAIN, fast)))


def test_streamed_images_agree_with_resident_ones(monkeypatch):
    resident = toy.trained("ml-dan", compute=GRAPHS, steps=STEPS)
    monkeypatch.setattr(gpu, "RESIDENT_SHARE", 0)
    streamed = toy.trained("ml-dan", compute=GRAPHS, steps=STEPS)
    assert not streamed.feed.source.resident
    assert_agree(resident, streamed)


@every_method
def test_resume(method, tmp_path):
    unbroken = toy.trained(method, compute=GRAPHS, steps=STEPS)
    broken = toy.trainer(method, compute=GRAPHS, steps=STEPS)
    broken.advance(17)
    save_state(broken, tmp_path / "state", None)
    resumed = toy.trainer(method, compute=GRAPHS, steps=STEPS)
    load_state(resumed, tmp_path / "state")
    resumed.advance(STEPS)
    assert_agree(resumed, unbroken)


def test_noise_runs_on_the_gpu():
    made = toy.trained("ml-dan", compute=GRAPHS, steps=200, lr=0.02)
    network, labels = made.network.eval().requires_grad_(False), toy.domain(30, 1)[1]
    settings = NoiseSettings(levels=(0, 200))
    [result] = noise_test(
        torch.nn.Identity(), [network], made.feed.source, labels, "overall", settings, PLAIN
    )
    assert result.levels[1].accuracy < result.levels[0].accuracy
