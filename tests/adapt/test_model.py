"""`mldan predict` and `mldan export`."""

import json
import shutil
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from adapt.drawn import mldan, rows
from mldan.adapt import adapt, load
from mldan.images.decode import decode
from mldan.models.tensor_files import read_tensors, write_tensors


def test_predict_needs_only_the_model(source, target, small, tmp_path):
    gone = tmp_path / "gone"
    shutil.copytree(source, gone / "source")
    weights = shutil.copyfile(small.weights, gone / "weights")
    options = replace(small, weights=weights, cache=gone)
    adapt(gone / "source", target, tmp_path / "out", options)
    shutil.rmtree(gone)
    command = ("predict", tmp_path / "out", target, "--out", tmp_path / "again.csv")
    assert mldan(*command) == 0
    assert rows(tmp_path / "again.csv") == rows(tmp_path / "out/predictions.csv")
    assert "--overwrite" in mldan(*command)


def test_an_image_alone_is_predicted_as_in_company(adapted, target):
    out, result = adapted
    (alone,) = load(out).predict(target / "blue/0.png")
    assert alone == ("0.png", "blue", pytest.approx(result.predictions[0].confidence, abs=1e-5))


def test_onnx_runtime_agrees_at_any_batch_size(adapted, target, tmp_path):
    out, result = adapted
    assert mldan("export", out, "--onnx", tmp_path / "model.onnx") == 0
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    for expected in (result.predictions, result.predictions[:1]):
        pixels = np.stack([decode(target / each.path, 64) for each in expected])
        (probabilities,) = session.run(["probabilities"], {"pixels": pixels})
        assert [classes[n] for n in probabilities.argmax(1)] == [each.label for each in expected]
        assert probabilities.max(1) == pytest.approx([e.confidence for e in expected], abs=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "has format 3"),
        ({"classes": ["a", "b"]}, "does not fit its description"),
        ({"method": "os"}, "unknown method"),
        ({"backbone": None}, "is not a model"),
    ],
)
def test_a_model_of_another_kind_is_refused(change, message, adapted, target, tmp_path):
    tensors, about = read_tensors(adapted[0] / "model.safetensors")
    write_tensors(tmp_path / "model.safetensors", tensors, about | change)
    assert message in mldan("predict", tmp_path, target, "--out", tmp_path / "p.csv")


def test_a_missing_or_damaged_model_is_refused(adapted, small, target, tmp_path):
    command = ("predict", tmp_path, target, "--out", tmp_path / "p.csv")
    assert "does not exist" in mldan(*command)
    for content in (
        (whole := (adapted[0] / "model.safetensors").read_bytes())[:-9],
        whole[: len(whole) // 2].ljust(len(whole), b"\0"),
        whole.replace(b"green", b"greed"),
        small.weights.read_bytes(),
    ):
        (tmp_path / "model.safetensors").write_bytes(content)
        assert "is damaged, or is not a model" in mldan(*command)
    assert not (tmp_path / "p.csv").exists()
