"""What people bring, through `adapt` and through a benchmark of one's own."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
from PIL import Image
from safetensors.torch import save_file

from adapt.drawn import mldan, rows
from images import brought
from images.brought import CLASSES, COUNT, SOURCES, TARGETS, label, listing, put
from mldan.adapt import Options, adapt, backbone, load, pipeline
from mldan.datasets import arrays
from mldan.errors import UserError
from mldan.plan.study import Study
from mldan.stages.dataset import ensure

TINY = ("--backbone", "resnet18.tv_in1k", "--size", 48, "--set", "steps=40")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return Options(backbone="resnet18.tv_in1k", size=48, settings={"steps": 40}, cache=cache)


def command(*arguments):
    return mldan("adapt", *arguments, "--out", "run", "--overwrite", "--cache", "cache", *TINY)


def assert_right(predictions):
    right = [name == label(int(Path(path).stem)) for path, name in predictions]
    assert len(right) == COUNT and sum(right) >= COUNT - 2


def assert_adapted(*arguments):
    assert command(*arguments) == 0
    assert_right((row["path"], row["label"]) for row in rows(Path("run/predictions.csv")))


def stored(first, second, **settings):
    """The classes, and both domains' pixels and labels."""
    study = Study(benchmarks={"mine": {"domains": {"S": first, "T": second}, **settings}})
    ensure(study, "mine", "ST")
    where = [(study, "mine", code, "train") for code in "ST"]
    found = [(arrays.images(*each, 48), arrays.labels(*each)) for each in where]
    return arrays.classes(study, "mine"), *found


def assert_stored(*domains, count=COUNT, **settings):
    classes, *found = stored(*domains, **settings)
    figures = np.stack([brought.grey(brought.picture(n, 20)) > 200 for n in range(3)])
    assert classes == list(CLASSES)
    for pixels, labels in found:
        assert len(labels) == count and (np.ptp(pixels, axis=(1, 2, 3)) > 100).all()
        means = [pixels[labels == n].mean(axis=(0, 3)) for n in range(3)]
        fits = [[np.corrcoef(m.ravel(), f.ravel())[0, 1] for f in figures[1:]] for m in means[1:]]
        assert np.argmax(fits, axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("kind", SOURCES)
def test_every_form_of_source(kind, tmp_path, capsys):
    source = brought.source(tmp_path, kind)
    assert_adapted(source, brought.target(tmp_path))
    assert "Classes: bars (8), corner (8), ring (8)" in capsys.readouterr().err
    shutil.rmtree(tmp_path / "target")
    put(tmp_path, "other/{label}/{n}.png", 70)
    assert_stored(source, tmp_path / "other")
    assert "S: 24 images. Classes: bars (8), corner (8), ring (8)" in capsys.readouterr().err


@pytest.mark.parametrize("kind", TARGETS)
def test_every_form_of_image(kind, tmp_path):
    source, target = brought.source(tmp_path), brought.target(tmp_path, kind, "target/{label}/{n}")
    assert_adapted(source, target)
    model, first = load("run"), rows(Path("run/predictions.csv"))[0]
    (alone,) = model.predict(target / first["path"])
    assert alone[1:] == (first["label"], pytest.approx(float(first["confidence"]), abs=1e-4))
    assert_stored(source, target)


def test_one_set_inside_the_other(tmp_path):
    source = brought.source(tmp_path)
    brought.target(tmp_path, place="source/new/{label}/{n}")
    assert_adapted(source, source / "new")
    assert_stored(source, source / "new")
    put(tmp_path, "all/sorted/{label}/{n}.png")
    brought.target(tmp_path, place="all/{n}")
    assert_adapted("all/sorted", "all")


@pytest.mark.parametrize(
    ("places", "advice"),
    [
        (["train_images/{label}/{n}.png", "test_images/{n}.png"], "source/train_images"),
        (["train/{label}/{n}.png", "dev/{label}/{n}.png"], "source/train"),
        (["seg_train/{label}/{n}.png", "seg_test/{n}.png"], "source/seg_train"),
    ],
)
def test_splits_are_refused_and_the_advice_works(places, advice, tmp_path):
    for ground, place in zip((20, 45), places, strict=True):
        put(tmp_path / "source", place, ground)
    target = brought.target(tmp_path, place="target/{label}/{n}")
    assert f"Did you mean {advice}?" in command("source", target)
    assert_adapted(advice, target)
    with pytest.raises(UserError, match="holds splits"):
        stored("source", target)


def test_two_levels_that_could_be_classes_are_refused_and_the_advice_works(tmp_path):
    put(tmp_path, "source/north/{label}/{n}.png", numbers=range(12))
    put(tmp_path, "source/south/{label}/{n}.png", numbers=range(12, COUNT))
    target = brought.target(tmp_path, place="target/{label}/{n}")
    assert "For bars, corner, ring, add --class-level 2" in command("source", target)
    assert_adapted("source", target, "--class-level", 2)
    with pytest.raises(UserError, match=r"layouts: \{S: \{class_level: 2\}\}"):
        stored("source", target)
    assert_stored("source", target, layouts={"S": {"class_level": 2}})


def test_a_third_column_is_refused_and_options_choose_columns_and_rows(tmp_path, capsys):
    put(tmp_path, "images/{n}.png")
    listing(tmp_path / "labels.txt", "", "images/{n}.png  {label}  kind{half}")
    listing(tmp_path / "truth.txt", "", "{n}.png  kind{half}  {label}")
    target = brought.target(tmp_path)
    assert "--label-column 2" in command("labels.txt", target)
    refusal = command("labels.txt", target, "--label-column", 2, "--labels", "truth.txt")
    assert "3 (bars, corner, ring)" in refusal and "--labels-as label-column=2" in refusal
    options = "--label-column 2 --where 3=kind0 --labels truth.txt --labels-as label-column=3"
    assert_adapted("labels.txt", target, *shlex.split(options))
    assert "bars (4), corner (4), ring (4)" in capsys.readouterr().err
    halves = {code: {"label_column": 2, "where": f"3=kind{n}"} for n, code in enumerate("ST")}
    assert_stored("labels.txt", "labels.txt", count=12, layouts=halves)


def test_images_elsewhere_are_asked_for_and_the_advice_works(tmp_path):
    put(tmp_path, "pictures/{n}.png")
    (tmp_path / "tables").mkdir()
    listing(tmp_path / "tables/labels.csv", "id,label", "{n},{label}")
    assert "--images FOLDER" in command("tables/labels.csv", brought.target(tmp_path))
    assert_adapted("tables/labels.csv", "target", "--images", "pictures")


def outcome(source, target, labels, options):
    found = pipeline.investigate([source], target, options, labels)
    scores = [(found.validation_accuracy(f), found.target_accuracy(f)) for f in found.compared]
    return scores, found.adapted.shift, found.kept.model.description.method, found


@pytest.mark.parametrize("place", ["source", "target", "both"])
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_copies_change_no_accuracy_and_no_decision_and_are_named(place, suffix, tmp_path, tiny):
    source, target = brought.source(tmp_path), brought.target(tmp_path, None, "target/{label}/{n}")
    *before, _ = outcome(source, target, target, tiny)
    if place == "both":
        put(source, "{label}/copy{n}." + suffix, 70, numbers=range(20))
    for name in ("copy", "again") if place != "both" else ():
        put(tmp_path / place, f"{{label}}/{name}{{n}}.{suffix}", 20 if place == "source" else 70)
    *after, found = outcome(source, target, target, tiny)
    assert after == before
    [copies] = found.domains.copies
    assert len(copies.groups) == (20 if place == "both" else COUNT)
    result = adapt(source, target, "run", tiny)
    assert len(result.predictions) == COUNT * (3 if place == "target" else 1)
    assert f"copy7.{suffix}" in Path("run/report.html").read_text()


def test_an_own_benchmark_keeps_each_image_once_and_none_in_two_domains(tmp_path, capsys):
    source, target = brought.source(tmp_path), brought.target(tmp_path, None, "target/{label}/{n}")
    put(source, "{label}/again{n}.jpg")
    put(source, "{label}/theirs{n}.png", 70, numbers=range(3))
    _, (_, of_source), (_, of_target) = stored(source, target)
    assert (len(of_source), len(of_target)) == (COUNT, COUNT - 3)
    assert "3 image(s) are in several domains" in capsys.readouterr().err


def test_one_file_under_two_classes_is_left_out_and_named(tmp_path, tiny):
    source = brought.source(tmp_path)
    shutil.copy(source / "bars/0.png", source / "ring/0.png")
    *_, found = outcome(source, brought.target(tmp_path), None, tiny)
    assert len(found.domains.source) == COUNT - 1
    assert "have several classes" in str(*found.domains.copies)


def test_a_folder_that_also_holds_the_labelled_images_is_scored_on_the_others(tmp_path, tiny):
    put(tmp_path, "images/{n}.png")
    put(tmp_path, "images/new{n}.png", 70, numbers=range(6))
    listing(tmp_path / "source.csv", "path,label", "images/{n}.png,{label}")
    labels = tmp_path / "labels.csv"
    labels.write_text("0.png,bars\n1.png,corner\n")
    arguments = tmp_path / "source.csv", tmp_path / "images", labels, tiny
    with pytest.raises(UserError, match="also in the source"):
        outcome(*arguments)
    labels.write_text("0.png,bars\nnew0.png,bars\nnew1.png,corner\n")
    *_, found = outcome(*arguments)
    domains = found.domains
    assert [len(domains.source), len(domains.target), len(domains.target_files)] == [24, 6, 30]
    assert len(found.truth.labels) == 2


def test_labels_may_be_copies_sorted_into_folders_and_spelled_by_a_spreadsheet(tmp_path, tiny):
    for n in range(COUNT):
        put(tmp_path, f"source/0{n % 3}/{n}.png", numbers=[n])
        put(tmp_path, f"sorted/{n % 3}/{n}.jpg", 70, numbers=[n][: n < 9])
    *_, found = outcome(tmp_path / "source", brought.target(tmp_path), tmp_path / "sorted", tiny)
    assert sorted(found.truth.labels) == [0] * 3 + [1] * 3 + [2] * 3


def test_blank_images_are_named_and_a_set_of_nothing_else_is_refused(tmp_path, capsys):
    source, target = brought.source(tmp_path), brought.target(tmp_path)
    Image.new("RGB", (9, 9)).save(target / "black.png")
    assert command(source, target) == 0
    assert "blank: " + str(target / "black.png") in capsys.readouterr().err
    assert "black.png" in Path("run/report.html").read_text()
    put(tmp_path, "clear/{n}.png", change=lambda image: Image.new("RGBA", image.size))
    assert "Every image of clear is blank" in command(source, "clear")


def test_an_input_is_never_an_output(tmp_path):
    assert_adapted(brought.source(tmp_path), brought.target(tmp_path))
    before = {file: file.read_bytes() for file in Path("run").iterdir()}
    for refusal in (
        command("source", "target", "--labels", "run/predictions.csv"),
        command("run/predictions.csv", "target"),
        mldan("predict", "run", "target", "--out", "run/model.safetensors", "--overwrite"),
        mldan("export", "run", "--onnx", "run/../run/model.safetensors", "--overwrite"),
    ):
        assert "is an input" in refusal
    assert "an image" in mldan("predict", "run", "target", "--out", "target/0.png", "--overwrite")
    assert {file: file.read_bytes() for file in Path("run").iterdir()} == before


def test_the_same_command_goes_on_after_a_kill(tmp_path, tiny):
    (tmp_path / "run").mkdir()
    for name in (".partial-0123abcd-predictions.csv", "model.safetensors"):
        (tmp_path / "run" / name).write_text("half")
    adapt(brought.source(tmp_path), brought.target(tmp_path), "run", tiny)
    assert len(list((tmp_path / "run").iterdir())) == 5


def test_a_backbone_that_fits_only_its_own_size_gets_it(tmp_path):
    weights = tmp_path / "weights.safetensors"
    save_file(timm.create_model("botnet26t_256").state_dict(), weights)
    assert backbone.find("botnet26t_256", None, weights).recipe.size == 256
