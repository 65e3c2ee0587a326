"""A step that is replayed on a CPU gives the bits of a plain one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from mldan.golden import toy
from mldan.plan.settings import method_names
from mldan.train.recording import Recording

RECORDED = replace(toy.CPU, graphs=True)


def count_steps(trainer, monkeypatch):
    steps, step = [], trainer.method.step
    monkeypatch.setattr(trainer.method, "step", lambda *given: steps.append(1) or step(*given))
    trainer.advance(trainer.settings.steps)
    return len(steps)


@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize("method", method_names())
def test_replayed_steps_equal_plain_ones(method, bf16, monkeypatch):
    plain = toy.trained(method, compute=replace(toy.CPU, bf16=bf16), steps=24)
    replayed = toy.trainer(method, compute=replace(RECORDED, bf16=bf16), steps=24)
    assert count_steps(replayed, monkeypatch) <= 8
    assert toy.same(replayed.method, plain.method)
    assert toy.same(replayed.log, plain.log)


@pytest.mark.parametrize(
    "amount",
    [
        lambda values: values[0].item(),
        lambda values: torch.tensor(np.random.rand()),
        lambda values: values[values < 3].sum(),
        lambda values: len(values.unique()),
    ],
)
def test_a_step_whose_values_pass_through_python_is_not_replayed(amount):
    values, calls, recording = torch.ones(3), [], Recording()
    for _ in range(5):
        recording(lambda: calls.append(values.add_(amount(values))))
    assert len(calls) == 5
