"""`mldan adapt` from end to end."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file

from adapt.drawn import COLOURS, draw_domain, flags, mldan, rows
from mldan.adapt import Options, adapt, backbone, load, pipeline
from mldan.images import check
from mldan.plan.settings import method_names


def test_it_labels_the_target_and_does_not_claim_to_know_its_accuracy(adapted):
    out, result = adapted
    table = rows(out / "predictions.csv")
    assert list(table[0]) == ["path", "label", "confidence"]
    expected = [(f"{name}/{number}.png", name) for name in COLOURS for number in range(7)]
    assert [(row["path"], row["label"]) for row in table] == expected
    assert (result.validation_accuracy, result.target_accuracy) == (100, None)
    report = (out / "report.html").read_text()
    assert report.count("<td>unknown</td>") == report.count("<svg") == 2
    assert "data:image/jpeg" in report


def test_the_maps_draw_a_sample_of_a_large_domain(source, small, tmp_path):
    target = draw_domain(tmp_path / "target", each=150, brightness=0.75)
    adapt(source, target, tmp_path / "out", small)
    first_map = (tmp_path / "out/report.html").read_text().split("<svg")[1]
    assert (first_map.count('r="4"'), first_map.count('r="2.2"')) == (30, 200)


def test_target_names_and_labels_change_no_weight(adapted, source, target, small, tmp_path):
    for number, file in enumerate(sorted(target.rglob("*.png"), reverse=True)):
        folder = tmp_path / "target" / ("red" if file.parent.name == "blue" else "green")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / f"{number}.png")
    options, misleading = replace(small, method="neighbours"), tmp_path / "target"
    result = adapt(source, misleading, tmp_path / "out", options, labels=misleading)
    written = (out / "model.safetensors" for out in (tmp_path / "out", adapted[0]))
    assert next(written).read_bytes() == next(written).read_bytes()
    assert result.target_accuracy == result.source_only_target_accuracy == pytest.approx(100 / 3)


def test_labels_are_matched_by_name_and_gaps_are_told(source, target, small, tmp_path, capsys):
    (tmp_path / "l.csv").write_text("red/0.png,RED\nblue/0.png,pink\nred/99.png,red\n")
    out = ("--out", tmp_path / "out")
    assert mldan("adapt", source, target, *out, *flags(small), "--labels", tmp_path / "l.csv") == 0
    said = capsys.readouterr().err
    assert "Target accuracy: 50.0% source-only, 50.0% consensus" in said
    for note in ("mistakes: pink", "as: blue, green", "19 target image(s)", "1 label(s)"):
        assert note in said


@pytest.mark.parametrize("method", method_names())
def test_any_method_trains_and_loads_again(method, source, target, small, tmp_path):
    options = replace(small, method=method, settings={"steps": 6})
    found = pipeline.investigate([source], target, options, None)
    found.kept.model.save(tmp_path / "model.safetensors")
    loaded, pixels = load(tmp_path), torch.arange(64 * 64 * 3).byte().view(1, 64, 64, 3)
    assert loaded.description.method == method
    assert torch.equal(loaded(pixels), found.kept.model(pixels))


def test_finetuning_moves_the_backbone(adapted, source, target, small, tmp_path):
    options = replace(small, finetune=True, method="consensus", settings={"steps": 5})
    result = adapt(source, target, tmp_path, options)
    tuned, frozen = (m.trunk.body.patch_embed.proj.weight for m in (result.model, adapted[1].model))
    assert not torch.equal(tuned, frozen)
    assert load(tmp_path).predict(target) == result.predictions


def test_without_a_shift_the_default_is_source_only(source, small, tmp_path):
    result = adapt(source, source, tmp_path, small)
    assert load(tmp_path).description.method == "source-only"
    assert "look like the source" in result.warnings[0]


@pytest.mark.parametrize(("method", "kept"), [(None, "source-only"), ("mcc", "mcc")])
def test_harm_undoes_the_default_only(method, kept, source, target, small, monkeypatch):
    monkeypatch.setattr(pipeline, "signs_of_harm", lambda *_: ["Harm."])
    found = pipeline.investigate([source], target, replace(small, method=method), None)
    assert (found.kept.model.description.method, found.warnings()[0]) == (kept, "Harm.")


def test_one_image_a_class_and_one_target_image_with_odd_names(small, tmp_path):
    colours = {"=<b>red": COLOURS["red"], "-1": COLOURS["blue"]}
    source = draw_domain(tmp_path / "source", 1, 1.0, colours)
    (tmp_path / "target").mkdir()
    shutil.copy(source / "=<b>red/0.png", tmp_path / "target" / '+<i>"a", é.png')
    result = adapt(source, tmp_path / "target", tmp_path / "out", small)
    assert result.validation_accuracy is None
    (row,) = rows(tmp_path / "out/predictions.csv")
    assert (row["path"], row["label"]) == ('./+<i>"a", é.png', "'=<b>red")
    report = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;red" in report
    assert "<b>" not in report and "<i>" not in report


def test_a_renamed_copy_is_not_decoded_again(adapted, source, target, small, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(backbone, "decoded", lambda pictures, _: asked.extend(pictures))
    monkeypatch.setattr(check, "examine", asked.append)
    shutil.copy(target / "red/0.png", tmp_path / "other name.png")
    found = pipeline.investigate([source], tmp_path, small, None)
    assert (asked, found.kept.target.labels.tolist()) == ([], [2])


def test_an_unreadable_image_stops_it_unless_skipping_is_asked(source, target, small, tmp_path):
    shutil.copytree(target, tmp_path / "target")
    (tmp_path / "target/bad.jpg").write_text("no image")
    command = ("adapt", source, tmp_path / "target", "--out", tmp_path / "out", *flags(small))
    assert "bad.jpg: not an image" in mldan(*command)
    assert not (tmp_path / "out").exists()
    assert mldan(*command, "--skip-unreadable") == 0
    assert len(rows(tmp_path / "out/predictions.csv")) == 21
    assert "bad.jpg" in (tmp_path / "out/report.html").read_text()


def test_a_used_folder_is_overwritten_only_when_asked(source, target, small, tmp_path):
    for name in ("predictions.csv", "notes.txt"):
        (tmp_path / name).write_text("mine")
    command = ("adapt", source, target, "--out", tmp_path, *flags(small))
    assert "--overwrite" in mldan(*command)
    assert "diverged" in mldan(*command, "--overwrite", "--set", "lr=1e30")
    assert (tmp_path / "predictions.csv").read_text() == "mine"
    assert mldan(*command, "--overwrite") == 0
    assert len(rows(tmp_path / "predictions.csv")) == 21
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--method", "dannn", "Did you mean 'dann'"),
        ("--backbone", "resnet18.nothing", "timm has no model"),
        ("--backbone", "local-dir:here", "timm has no model"),
        ("--weights", "pickle.pth", "never opened"),
        ("--weights", "other.safetensors", "not timm's weights"),
        ("--labels", "nothing.csv", "does not exist"),
        ("--size", "3", "size=3"),
        ("--set", "step=3", "Did you mean 'steps'"),
        ("--set", "crop=32", "Use --size"),
        ("--out", "pickle.pth/out", "is a file"),
    ],
)
def test_a_bad_option_is_named(
    option, value, message, source, target, small, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    torch.save({"weight": torch.zeros(1)}, "pickle.pth")
    save_file({"weight": torch.zeros(1)}, "other.safetensors")
    assert message in mldan("adapt", source, target, "--out", "out", *flags(small), option, value)


def test_help_does_not_import_torch():
    code = "import sys, mldan.cli.app; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_the_defaults_gain_on_office31(real_data, tmp_path):
    amazon, webcam = real_data / "office31/amazon", real_data / "office31/webcam"
    result = adapt(amazon, webcam, tmp_path, Options(), labels=webcam)
    assert result.target_accuracy > result.source_only_target_accuracy + 5
