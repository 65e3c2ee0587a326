"""Time and memory of the whole `mldan adapt` command.

    python benchmarks/adapt_speed.py task office31/amazon office31/webcam   # cold, then cached
    python benchmarks/adapt_speed.py scaling 5000 50000                     # by the target's size

`scaling` draws its own images and gives them to ResNet-18 at 32 px, so that the backbone, whose
cost is linear anyway, does not hide the rest.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

CLASSES, SOURCE_IMAGES, SIZE = 30, 1500, 32
SMALL = ("--backbone", "resnet18.tv_in1k", "--size", str(SIZE))


def measure(label: str, source: Path, target: Path, scratch: Path, *options: str) -> None:
    places = ["--out", scratch / "out", "--overwrite", "--cache", scratch / "cache"]
    began = time.monotonic()
    command = [sys.executable, "-m", "mldan", "adapt", source, target, *places, *options]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"{label}: the command failed")
    print(
        f"{label}: {time.monotonic() - began:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} CPU s, "
        f"{usage.ru_maxrss / 1e6:.2f} GB",
        flush=True,
    )


def draw(folder: Path, count: int, contrast: float) -> Path:
    patterns = np.random.default_rng(0).uniform(0, 215, (CLASSES, 4, 4, 3))
    patterns = contrast * patterns.repeat(SIZE // 4, 1).repeat(SIZE // 4, 2)
    rng = np.random.default_rng(count)
    for number in range(count):
        file = folder / str(number % CLASSES) / f"{number}.bmp"
        file.parent.mkdir(parents=True, exist_ok=True)
        pixels = patterns[number % CLASSES] + rng.uniform(0, 40, (SIZE, SIZE, 3))
        Image.fromarray(pixels.astype(np.uint8)).save(file)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("task").add_argument("domains", nargs=2, type=Path)
    commands.add_parser("scaling").add_argument("counts", nargs="+", type=int)
    given = parser.parse_args()
    if given.command == "task":
        with tempfile.TemporaryDirectory() as scratch:
            for label in ("cold", "cached"):
                measure(label, *given.domains, Path(scratch))
        return
    for count in given.counts:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch)
            source, target = draw(root / "s", SOURCE_IMAGES, 1), draw(root / "t", count, 0.6)
            measure(f"{count:,} target images", source, target, root, *SMALL)


if __name__ == "__main__":
    main()
