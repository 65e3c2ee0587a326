"""`mldan check` and `mldan train` on a study's own methods, and the model that a run keeps."""

import itertools
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import yaml
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

from mldan.adapt import load
from mldan.cli.app import app
from mldan.errors import UserError
from mldan.golden import checks, toy
from mldan.images.decode import decode
from mldan.plan import code
from mldan.plan.runs import run_digest
from mldan.plan.study import template_dir

SOUND = """\
import numpy as np
import torch

from mldan.methods.base import Method, Update
from mldan.plan.settings import TrainSettings

USUAL = 0.5


class Settings(TrainSettings):
    size_weight: float = USUAL


class Small(Method[Settings]):
    # more
    def step(self, feed, clock):
        passed = self.pass_both(feed)
        size = self.settings.size_weight * passed.features.float().square().mean()
        yield Update(passed.classification() | {"size": size})
"""
LENET = "--set backbone=lenet --set resize=32 --set crop=28 --set steps=40"
# Python keeps what it has imported, so each method has a new name.
NAMES = (f"own{number}" for number in itertools.count())


@pytest.fixture(autouse=True)
def study():
    shutil.copytree(template_dir() / "config", "config")
    Path("methods").mkdir()
    for seed, name in enumerate("AB"):
        images, labels = toy.domain(24, seed)
        for index, (image, label) in enumerate(zip(images, labels, strict=True)):
            Path(name, str(label)).mkdir(parents=True, exist_ok=True)
            image[: 7 * label + 1, :10] = 255  # LeNet sees no colour.
            Image.fromarray(image).save(f"{name}/{label}/{index}.png")
    benchmarks = {"toy": {"domains": {"A": "A", "B": "B"}}}
    config = {"preset": "paper", "device": "cpu", "benchmarks": benchmarks}
    Path("config/config.yaml").write_text(yaml.safe_dump(config))


def written(old="", new=""):
    assert old in SOUND
    Path("methods", f"{(name := next(NAMES))}.py").write_text(SOUND.replace(old, new))
    return name


def mldan(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def train(method, options=LENET):
    return mldan(f"train --dataset toy --task A-B --method {method} --json {options}")


def test_a_sound_method_passes_every_check():
    written()
    result = mldan("check")
    assert (result.exit_code, result.stdout.count(": ok: ")) == (0, len(checks.CHECKS))


def test_each_step_of_an_own_method_runs_its_python():
    counting = "self.n = getattr(self, 'n', 0) + 1; size = self"
    replaying = replace(toy.CPU, graphs=True)
    assert toy.trained(written("size = self", counting), compute=replaying).method.n == 12


PEEKING = """\
    def build_heads(self, feed):
        frames = __import__("inspect").stack()
        for local in (f.frame.f_locals for f in frames if f.function == "_trained"):
            self.network.head.bias.data += local["loader"].labels(local["run"], "test") @ range(18)
"""
WIDE = """\
    @classmethod
    def build_network(cls, encoder, classes, settings):
        return super().build_network(encoder, classes + 1, settings)
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("features.float()", "features.detach().float()", 14, "no step gave a gradient to: size"),
        ("size = self", "size = np.random.rand() * self", 14, "two runs of one seed differ"),
        (
            "size = self",
            "self.n = getattr(self, 'n', 0) + 0.01; size = self.n * self",
            14,
            "resumed at step",
        ),
        ("import torch", "from mldan.datasets import arrays; torch = arrays", 14, "can read them"),
        ("    # more\n", PEEKING, 14, "shuffling the target's labels"),
        ("    # more\n", WIDE, 14, "gives shape (21, 4) for 21 images of 3 classes"),
        (".square()", " @ torch.ones(5, 5).square()", 18, "RuntimeError"),
        (".mean()", ".mean().item()", 19, "the term 'size' is a float, not a tensor"),
        (".mean()", ".mean() / 0", 14, "diverged at step 1: 'size'"),
        ("yield", "return", 14, "must yield"),
        ("def step", "def stop", 14, "Small has no `step`"),
        ("(Method[Settings])", "", 14, "needs one class that derives"),
        (SOUND[SOUND.index("class Small") :], "", 1, "it has no class that derives"),
        ("class Settings", "class Options", 14, "it has no class Settings"),
        ("(TrainSettings)", "", 10, "Settings must derive"),
        ("size_weight: float", "device: float", 10, "'device' is the name of a setting"),
        ("= USUAL", "= USUAL_", 11, "NameError"),
        ("import torch", "import no_such_package", 2, "No module named 'no_such_package'"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, words):
    name = written(old, new)
    result = mldan(f"check {name}")
    assert result.exit_code == 1
    assert f"methods/{name}.py, line {line}: " in result.stdout and words in result.stdout


def test_a_shared_file_is_part_of_the_identity_and_takes_the_blame():
    name = written("USUAL = 0.5", "from ._shared import USUAL")
    digests = set()
    for value in ("0.5", "0.5 + 0", "0.5  # A half."):
        Path("methods/_shared.py").write_text(f"USUAL = {value}\n")
        code.digest.cache_clear(), code._read.cache_clear()
        digests.add(run_digest(name))
    assert len(digests) == 2
    Path("methods/_broken.py").write_text("\ndef scale(:\n")
    with pytest.raises(UserError, match=r"methods/_broken.py, line 2: SyntaxError"):
        train(written("size = self", "from ._broken import scale; size = scale() * self"))


def test_a_clashing_name_is_refused_for_one_run():
    Path("methods/dann.py").write_text(SOUND)
    with pytest.raises(UserError, match=r"methods/dann.py, line 14: 'dann' is the name of a built"):
        train("dann")


@pytest.mark.parametrize(
    "options",
    [
        LENET,
        "--preset frozen --set backbone=resnet18 --set resize=40 --set crop=32 --set steps=9",
        "--set backbone=resnet18.tv_in1k --set resize=40 --set crop=32 --set steps=2",
    ],
    ids=["from scratch", "frozen", "fine-tuned timm"],
)
def test_a_kept_model_repeats_its_run_away_from_the_study(options):
    name, options = written(), f"{options} --set precision=fp32"
    first = json.loads(train(name, options).stdout)
    record = json.loads(train(name, f"{options} --out model").stdout)
    assert (first["digests"]["checkpoint"], first["accuracy"]) == (None, record["accuracy"])
    with pytest.raises(UserError, match="is not empty"):
        train(name, f"{options} --out model")
    for folder in ("methods", "config", "results", "cache", "data"):
        shutil.rmtree(folder)
    predictions = load("model").predict("B")
    for label, expected in record["class_accuracy"].items():
        right = [p.label == label for p in predictions if Path(p.path).parent.name == label]
        assert 100 * np.mean(right) == pytest.approx(expected, abs=0.01)
    if options.startswith(LENET):
        assert record["accuracy"] > 60
        assert mldan("export model --onnx model.onnx").exit_code == 0
        pixels = np.stack([decode(Path("B", p.path), 32) for p in predictions])
        [found] = onnxruntime.InferenceSession("model.onnx").run(None, {"pixels": pixels})
        assert found.max(1) == pytest.approx([p.confidence for p in predictions], abs=1e-3)


def test_a_model_with_layers_of_its_own_asks_for_its_study():
    neck = "    build_neck = staticmethod(lambda inputs, width: torch.nn.Linear(inputs, width))\n"
    train(written("    # more\n", neck), f"{LENET} --out model")
    assert len(load("model").predict("B")) == 24
    shutil.rmtree("methods")
    with pytest.raises(UserError, match="Run this command in the study"):
        load("model")


def test_tensorboard_gets_the_curves_of_the_record():
    record = json.loads(train("dann", f"{LENET} --config tensorboard=true").stdout)
    [folder] = Path("logs/paper/tensorboard/toy/A-B").iterdir()
    events = EventAccumulator(str(folder)).Reload()
    for tag, expected in {
        "loss/domain": record["losses"]["domain"],
        "score/bnm": [point["bnm"] for point in record["history"]],
        "target/accuracy": [point["accuracy"] for point in record["history"]],
    }.items():
        assert [e.value for e in events.Scalars(tag)] == pytest.approx(expected, rel=1e-3)
        assert [e.step for e in events.Scalars(tag)] == [p["step"] for p in record["history"]]
