"""The check that gates training. It downloads the pinned ResNet-18 once."""

import json

import pytest
import torch
from safetensors.torch import save_file

from mldan.errors import UserError
from mldan.models import check
from mldan.models.resnets import frozen, resnet
from mldan.models.weights import download_weights, read_weights
from mldan.plan.planner import Plan
from mldan.plan.pretrained import PINS
from mldan.plan.study import load_study
from mldan.stages.call import check_path
from mldan.stages.chain import prepare, work_through
from mldan.train.loader import Loader


@pytest.fixture(scope="module")
def weights():
    pin = PINS["resnet18"]
    return read_weights(download_weights(pin.repository, ""), pin.sha256)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("pretraining")
    return {"data_dir": root / "data", "cache_dir": root / "cache"}


def demo_run(**config):
    plan = Plan(load_study(config))
    return plan, plan.run("demo", "FontPhoto-Pen", "source-only", 0)


def train(**config):
    plan, run = demo_run(**config)
    work_through(plan, [run])


def test_the_pinned_weights_pass(folders):
    plan, run = demo_run(**folders)
    prepare(Loader(plan.study), run)
    found = json.loads(check_path(plan.study, run).read_text())
    assert found["pinned"] and found["output_difference"] < 0.01
    assert check.far_better(found["separation"], found["untrained_separation"])


def test_untrained_weights_never_reach_training(folders, tmp_path):
    torch.manual_seed(1)
    save_file(resnet("resnet18").body.state_dict(), "untrained.safetensors")
    with pytest.raises(UserError, match="does not look pretrained"):
        train(**folders, weights={"resnet18": "untrained.safetensors"})
    assert not list(tmp_path.rglob("results/**/*.json"))


def test_a_pickle_is_refused(folders):
    torch.save({}, "weights.pth")
    with pytest.raises(UserError, match="not a whole safetensors file"):
        train(**folders, weights={"resnet18": "weights.pth"})


def test_a_missing_tensor_is_named(weights):
    lacking = {key: value for key, value in weights.items() if key != "layer2.0.bn1.bias"}
    with pytest.raises(UserError, match=r"1 missing \(such as layer2.0.bn1.bias\)"):
        resnet("resnet18", lacking)


def test_other_outputs_are_refused_and_folding_changes_none(weights):
    assert check.check_outputs("resnet18", frozen(resnet("resnet18", weights)), weights) < 1e-3
    altered = weights | {"bn1.bias": weights["bn1.bias"] + 0.1}
    with pytest.raises(UserError, match="away from the expected"):
        check.check_outputs("resnet18", resnet("resnet18", altered), altered)
