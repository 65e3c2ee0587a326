"""What a run is given: several sources, a stress target, and a backbone from timm."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from mldan.datasets.skew import class_shares, kept_images
from mldan.errors import UserError
from mldan.models.backbones import build_backbone, for_inference
from mldan.plan.planner import Plan
from mldan.plan.pretrained import pin_of, pin_path
from mldan.plan.study import load_study
from mldan.stages.chain import prepare
from mldan.stages.train import train
from mldan.stages.weights import fetch_weights, pin_backbone
from mldan.train.inputs import View
from mldan.train.loader import Loader
from workflow.studies import draw_shapes

LENET = {"backbone": "lenet", "resize": 28, "crop": 28, "steps": 4}
FROZEN = {"backbone": "resnet18.tv_in1k", "frozen": True, "resize": 32, "crop": 32, "steps": 4}


@pytest.fixture
def plan():
    for seed, domain in enumerate("ABC"):
        draw_shapes(Path(domain), seed)
    benchmarks = {"shapes": {"domains": {domain: domain for domain in "ABC"}}}
    study = load_study({"preset": "paper", "device": "cpu", "benchmarks": benchmarks})
    return Plan(study, pin_backbone)


def prepared(plan, task, settings):
    loader, run = Loader(plan.study), plan.run("shapes", task, "dann", 0, settings)
    prepare(loader, run)
    return loader, run


@pytest.mark.parametrize("settings", [LENET, FROZEN], ids=["images", "features"])
def test_sources_are_pooled_with_their_labels_and_without_the_target(plan, settings):
    def problem(task):
        loader, run = prepared(plan, task, settings)
        return loader.problem(run)[0]

    both, first, second = map(problem, ["A+C-B", "A-B", "C-B"])
    assert torch.equal(both.source.rows, torch.cat([first.source.rows, second.source.rows]))
    assert both.labels.tolist() == [*first.labels, *second.labels]
    assert torch.equal(both.target.rows, first.target.rows)


@pytest.mark.parametrize("settings", [LENET, FROZEN], ids=["images", "features"])
def test_a_stress_target_is_cut_alike_for_training_and_scoring(plan, settings):
    loader, whole = prepared(plan, "A-B", settings)
    half = plan.run("shapes", "A-B", "dann", 0, settings | {"target_classes": "half"})
    (problem, test), dark = loader.problem(half), loader.labels(whole, "test") == 0
    assert torch.equal(problem.target.rows, loader.inputs(whole, "target").rows[dark])
    assert (len(problem.source), len(test), problem.classes, problem.given) == (8, 4, 2, None)
    assert list(train(loader, half, keep_weights=False).class_accuracy) == ["dark"]


def test_a_long_tail_falls_from_the_largest_class_to_a_tenth_of_the_smallest():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [100, 300, 200]))
    kept = kept_images(labels, class_shares("long-tailed", labels, 3))
    assert np.bincount(labels[kept]).tolist() == [10, 300, 64]
    assert (np.diff(kept) > 0).all()


def test_tasks_have_one_spelling(plan):
    assert plan.stand_in("pacs", "P+A+C-S") == ("pacs", "A+C+P-S")
    for task in ("A+S-S", "A+A-S", "A+X-S", "A-C+S", "S", "A+-S", "A-C-S"):
        with pytest.raises(UserError, match="has no task"):
            plan.stand_in("pacs", task)
    with pytest.raises(UserError, match=r"C\+P\+S-A, A\+P\+S-C, A\+C\+S-P, A\+C\+P-S"):
        plan.stand_in("pacs", "leave-one-out")


def test_a_new_backbone_is_pinned_once_and_the_pin_is_enforced(plan):
    name = FROZEN["backbone"]
    run = plan.run("shapes", "A-B", "dann", 0, FROZEN)
    assert run.pretrained == pin_of(plan.study, "resnet18").sha256
    path = pin_path(plan.study, name)
    path.write_text(path.read_text().replace(run.pretrained, "0" * 64))
    assert Plan(plan.study).run("shapes", "A-B", "dann", 0, FROZEN).name != run.name
    with pytest.raises(UserError, match="fails its checksum"):
        fetch_weights(plan.study, name)


@pytest.mark.parametrize(
    "config", [{"set": {"backbone": "resnet5"}}, {"weights": {"resnet5": "x"}}]
)
def test_a_backbone_that_timm_lacks_is_refused_while_planning(config):
    with pytest.raises(UserError, match="timm has no model 'resnet5'"):
        assert Plan(load_study(config), pin_backbone).tables


def test_an_untrained_transformer_fails_the_check():
    name = "test_vit.r160_in1k"
    save_file(build_backbone(name, 160).body.state_dict(), "untrained.safetensors")
    study = load_study({"weights": {name: "untrained.safetensors"}})
    run = Plan(study).run("demo", "FontPhoto-Pen", "dann", 0, {"backbone": name})
    assert View.of(run.settings).mean == (0.5, 0.5, 0.5)
    with pytest.raises(UserError, match="does not look pretrained"):
        prepare(Loader(study), run)


def test_a_frozen_timm_network_keeps_the_activations_in_its_batch_norms():
    backbone, images = build_backbone("test_efficientnet.r160_in1k", 32), torch.randn(2, 3, 32, 32)
    expected = backbone.eval()(images)
    assert torch.equal(for_inference("test_efficientnet.r160_in1k", backbone)(images), expected)
