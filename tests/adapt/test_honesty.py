"""The verdict, the label loop, images of no known class, several sources and drift."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from adapt.drawn import mldan, rows
from images import brought
from images.brought import COUNT, label, put
from mldan.adapt import Options, adapt, load
from mldan.adapt.verdict import judged
from mldan.images.decode import decode

MANY = range(60)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("honesty")
    put(root, "source/{label}/{n}.png")
    put(root, "target/{label}/{n}.png", 70, numbers=MANY)
    shutil.copytree(root / "target", root / "open")
    (root / "open/plaid").mkdir()
    for n in range(30):
        colours = np.random.default_rng(n).integers(256, size=(4, 4, 3), dtype=np.uint8)
        Image.fromarray(colours).resize((48, 48)).save(root / f"open/plaid/{n}.png")
    return root


@pytest.fixture(scope="module")
def options(root):
    return Options(
        backbone="resnet18.tv_in1k", size=48, settings={"steps": 200}, cache=root / "cache"
    )


@pytest.fixture(scope="module")
def run(root, options):
    return adapt(root / "source", root / "target", root / "run", options)


def command(root, *arguments, out="run"):
    flags = (
        "--backbone",
        "resnet18.tv_in1k",
        "--size",
        48,
        "--set",
        "steps=200",
        "--cache",
        root / "cache",
    )
    return mldan("adapt", *arguments, "--out", out, *flags)


def summary(out="run"):
    return json.loads(Path(out, "summary.json").read_text())


def test_an_easy_target_is_usable_and_its_confidence_is_the_estimate(root, run):
    found = summary(root / "run")
    assert found["verdict"] == "usable" and found["reasons"] == run.verdict.reasons
    assert 75 <= found["low"] < found["estimated_accuracy"] < found["high"] <= 100
    confidence = np.mean([prediction.confidence for prediction in run.predictions])
    assert 100 * confidence == pytest.approx(found["estimated_accuracy"], abs=2)
    page = (root / "run/report.html").read_text()
    assert page.index("Verdict: usable") < page.index("<h2>")


def test_labels_that_do_not_follow_the_images_are_never_usable(root, capsys):
    put(Path(), "source/class_{half}/{n}.png", numbers=MANY)
    assert command(root, "source", root / "target") == 0
    assert (summary()["verdict"], summary()["method"]) == ("check", "source-only")
    assert summary()["high"] - summary()["low"] > 50
    assert "Verdict: check" in capsys.readouterr().err


def test_labels_narrow_the_interval_overrule_the_estimate_and_settle_it_if_all_are_given():
    def verdict(estimate, blind, right, wrong):
        return judged(estimate, blind, 200, np.arange(right + wrong) < right, [])

    none, handful = verdict(0.9, [], 0, 0), verdict(0.9, [], 9, 1)
    assert none.low < handful.low < handful.high < none.high
    assert verdict(0.95, [], 4, 6).verdict == "check"
    assert [verdict(0.5, ["blind"], n, 0).verdict for n in (0, 30)] == ["check", "usable"]
    assert verdict(0.9, [], 120, 80)[:3] == (60, 60, 60)


def test_the_label_loop(root):
    """The target's classes have other looks than the source's, so only its labels can tell."""
    for n in MANY:
        put(Path(), f"target/{label(n + 1)}/{n}.png", 70, numbers=[n])
    arguments = root / "source", "target", "--labels", "target", "--ask", 12, "--overwrite"
    assert command(root, *arguments) == 0
    asked, before = rows(Path("run/to-label.csv")), summary()["target_accuracy"]
    page = Path("run/report.html").read_text()
    assert [row["label"] for row in asked] == [""] * 12 and all(
        row["path"] in page for row in asked
    )
    assert "no labels yet" in command(root, *arguments, "--train-labels", "run/to-label.csv")

    filled = "".join(f"{row['path']},{Path(row['path']).parent}\n" for row in asked[:11])
    Path("run/to-label.csv").write_text(text := f"path,label\n{filled}{asked[11]['path']},\n")
    assert command(root, *arguments, "--train-labels", "run/to-label.csv") == 0
    assert (summary()["trained_labels"], summary()["scored_labels"]) == (11, len(MANY) - 11)
    assert summary()["target_accuracy"] > before + 30
    assert Path("run/to-label.csv").read_text() == text
    assert not any(row["path"] + "," in filled for row in rows(Path("run/to-label-2.csv")))


def test_another_method_learns_from_given_labels_and_a_misspelt_one_is_refused(root):
    Path("given.csv").write_text("path,label\nbars/0.png,bars\nring/2.png,unknown\n")
    arguments = root / "source", root / "target", "--train-labels", "given.csv", "--overwrite"
    assert command(root, *arguments, "--method", "mcc") == 0
    assert summary()["trained_labels"] == 1
    Path("given.csv").write_text("path,label\nbars/0.png,barz\n")
    assert "not source classes: barz" in command(root, *arguments)


def test_images_of_no_known_class_get_a_low_confidence_or_their_own_label(root, options):
    plain = adapt(root / "source", root / "open", "plain", options)
    novel = [each.confidence for each in plain.predictions if "plaid" in each.path]
    assert np.median(novel) < 0.1 and summary("plain")["unknown_images"] in range(27, 34)
    assert "unknown" not in {each.label for each in plain.predictions}
    unknown = replace(options, unknown=True)
    result = adapt(root / "source", root / "open", "run", unknown, labels=root / "open")
    assert result.target_accuracy > 92 > result.source_only_target_accuracy
    assert load("run").predict(root / "open") == result.predictions
    load("run").export_onnx("model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    pixels = np.stack([decode(root / "open" / name, 48) for name in ("plaid/0.png", "bars/0.png")])
    assert [classes[n] for n in session.run(None, {"pixels": pixels})[0].argmax(1)] == [
        "unknown",
        "bars",
    ]


def test_several_sources_are_one(root, run):
    put(Path(), "first/{label}/{n}.png", numbers=[n for n in range(COUNT) if n % 3])
    put(Path(), "second/{label}/{n}.png", numbers=range(0, COUNT, 3))
    Path("second.txt").write_text(
        "".join(f"second/bars/{n}.png bars\n" for n in range(0, COUNT, 3))
    )
    assert command(root, "first", "second.txt", root / "target") == 0
    assert rows(Path("run/predictions.csv")) == rows(root / "run/predictions.csv")


def test_predict_tells_drift_and_scores(root, run, capsys):
    def said(images, *more):
        assert mldan("predict", root / "run", images, "--out", "p.csv", "--overwrite", *more) == 0
        return capsys.readouterr().err

    put(Path(), "same/{label}/{n}.png", 71, numbers=MANY)
    put(Path(), "turned/{n}.png", 70, lambda image: image.point(lambda v: 255 - v), MANY)
    assert all("Drift: none" in said(each) for each in ("same", "same/ring", root / "source"))
    assert "have drifted" in said("turned")
    assert "Accuracy: 100.0% of 60 labelled" in said("same", "--labels", "same")


def test_joined_backbones_with_flips_give_one_model_that_loads_again(root, options):
    stronger = replace(options, backbone="resnet18.tv_in1k+resnet18.tv_in1k", flips=True)
    result, image = adapt(root / "source", root / "target", "run", stronger), brought.picture(1, 70)
    image.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save("mirrored.png")
    model = load("run")
    assert model.trunk.width == 1024 and model.predict(root / "target") == result.predictions
    (mirrored,), (upright,) = (
        model.predict(each) for each in ("mirrored.png", root / "target/corner/1.png")
    )
    assert mirrored[1:] == (upright.label, pytest.approx(upright.confidence, abs=0.01))
