"""What every method must do. A new method is picked up by its settings file."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from mldan.evaluate.scoring import observe, predict_with_target_batch_norm
from mldan.golden import checks, toy
from mldan.plan.settings import method_names, method_settings
from mldan.train.compute import Compute
from mldan.train.loop import Diverged

every_method = pytest.mark.parametrize("method", method_names())
# ML-DAN's gap_weight is mu, inside the margin: not a term of the loss.
TERM_WEIGHTS = [
    (method, key)
    for method in method_names()
    for key in method_settings(method).model_fields
    if key.endswith("_weight") and key != "gap_weight"
]
WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "bincount", "_unique2"}
WAITING |= {"_linalg_svd", "_linalg_eigh", "_linalg_check_errors"}


@every_method
@pytest.mark.parametrize("check", checks.CHECKS.values())
def test_it_passes_what_mldan_check_asks_of_a_users(method, check):
    assert check(method) is None


@every_method
def test_watching_a_run_does_not_change_it(method):
    unwatched = toy.trained(method, validation_share=0.2)
    watched = toy.trainer(method, validation_share=0.2)
    for step in (2, 8, 12):
        watched.advance(step)
        assert observe(watched, watched.feed.target)["source_validation"] is not None
        assert len(predict_with_target_batch_norm(watched, watched.feed.target)) == 21
    assert toy.same(watched.method, unwatched.method)


@pytest.mark.parametrize(("method", "weight"), TERM_WEIGHTS)
def test_each_term_moves_the_encoder(method, weight):
    # Both weights are above zero, so both runs draw the same random numbers.
    weak, strong = (toy.trained(method, **{weight: value}) for value in (1e-9, 1.0))
    moved = weak.network.encoder.body[0].weight - strong.network.encoder.body[0].weight
    assert moved.abs().max() > 1e-6


@pytest.mark.parametrize(("method", "weight"), TERM_WEIGHTS)
def test_a_term_of_weight_zero_adds_nothing(method, weight):
    def contributing(value):
        losses = toy.trained(method, **{weight: value}).mean_losses(0, 12)
        return {term for term, mean in losses.items() if mean}

    assert contributing(0.0) < contributing(1.0)


@pytest.mark.parametrize("method", [m for m in method_names() if m != "source-only"])
def test_an_adapting_method_has_a_weight_for_its_terms(method):
    assert method in dict(TERM_WEIGHTS)


@every_method
@pytest.mark.parametrize("target_size", [1, 5])
def test_a_target_smaller_than_a_batch_trains_in_bf16(method, target_size):
    compute = Compute(torch.device("cpu"), bf16=True)
    made = toy.trained(method, compute=compute, target_size=target_size)
    assert len(observe(made, made.feed.target)["predicted"]) == target_size


@every_method
def test_the_source_is_learnt(method):
    made = toy.trainer(method, steps=300, lr=0.05, ramp_steps=1000)
    made.advance(100)
    losses = made.log["classification"]
    assert losses[85:100].mean() < 0.8 * losses[:3].mean()


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.add(operation.overloadpacket.__name__)
        return operation(*args, **kwargs or {})


@every_method
def test_no_step_uses_an_operation_that_makes_a_gpu_wait(method):
    made, used = toy.trainer(method), Operations()
    for step in (1, 7, 11):  # One in each phase.
        made.advance(step)
        with used:
            for update in made.method.step(made.feed, made.clock):
                sum(update.terms.values()).backward(inputs=update.parameters)
    assert "convolution_backward" in used.names
    assert not used.names & WAITING


def test_source_only_never_sees_the_target():
    assert toy.same(
        toy.trained("source-only").network, toy.trained("source-only", target_size=9).network
    )


@pytest.mark.parametrize("method", ["adda", "shot"])
def test_the_classifier_is_fixed_while_adapting(method):
    made = toy.trainer(method)
    made.advance(made.source_steps)
    before = {key: value.clone() for key, value in made.network.head.state_dict().items()}
    made.advance(made.settings.steps)
    assert toy.same(made.network.head, before)


def test_mcd_makes_five_passes_for_its_six_updates():
    made, passes = toy.trainer("mcd"), []
    made.network.encoder.register_forward_hook(lambda *_: passes.append(1))
    made.advance(1)
    assert len(passes) == 5


def test_divergence_names_the_first_step_and_term():
    made = toy.trainer("dann")
    made.advance(4)
    made.method.discriminator[-1].bias.data.fill_(torch.nan)
    with pytest.raises(Diverged, match="step 5: 'domain'"):
        made.advance(12)


@every_method
@pytest.mark.parametrize("statistics", ["batch", "pretrained"])
def test_only_batch_statistics_move_the_backbones_own(method, statistics):
    made = toy.trainer(method, backbone_statistics=statistics)
    convolution, norm = made.network.encoder.body[:2]
    before = convolution.weight.clone()
    made.advance(2)
    observe(made, made.feed.target)  # Scoring leaves training mode, and comes back to it.
    made.advance(made.settings.steps)
    assert norm.running_mean.any() == (statistics == "batch")
    assert not convolution.weight.equal(before)
