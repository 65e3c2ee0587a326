"""How closely `predict` and ONNX Runtime repeat the predictions.csv of an `mldan adapt` run.

    python benchmarks/adapt_agreement.py DIR TARGET

Half of the images are the least certain ones, which are likeliest to differ. Half are random.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

from mldan.adapt import load
from mldan.images.decode import decode
from mldan.machine import cpu_count


def compare(name: str, rows: list[dict[str, str]], found: list[tuple[str, float]]) -> None:
    pairs = list(zip(rows, found, strict=True))
    gap = max(abs(float(row["confidence"]) - confidence) for row, (_, confidence) in pairs)
    others = [row["confidence"] for row, (label, _) in pairs if label != row["label"]]
    print(f"{name}: {len(others)} of {len(rows)} labels differ, at confidences {others}")
    print(f"{name}: confidences differ by at most {gap:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--images", type=int, default=200)
    given = parser.parse_args()
    with (given.folder / "predictions.csv").open(encoding="utf-8", newline="") as file:
        ranked = sorted(csv.DictReader(file), key=lambda row: float(row["confidence"]))
    half = given.images // 2
    rows = [*ranked[:half], *np.random.default_rng(0).permutation(ranked[half:])[:half]]
    paths, model = [given.target.resolve() / row["path"] for row in rows], load(given.folder)
    with tempfile.TemporaryDirectory() as scratch:
        for number, path in enumerate(paths):
            Path(scratch, f"{number:09}{path.suffix}").symlink_to(path)
        compare("predict", rows, [(each.label, each.confidence) for each in model.predict(scratch)])
        model.export_onnx(Path(scratch, "model.onnx"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cpu_count()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = onnxruntime.InferenceSession(Path(scratch, "model.onnx"), options)
    pixels = (decode(path, model.description.backbone.size)[None] for path in paths)
    outputs = (session.run(None, {"pixels": each})[0][0] for each in pixels)
    compare("ONNX Runtime", rows, [(model.classes[row.argmax()], row.max()) for row in outputs])


if __name__ == "__main__":
    main()
