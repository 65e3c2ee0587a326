"""Time and memory of preparing many small images: python benchmarks/prepare.py [COUNT...]

Each count runs in a fresh process, which takes a tar of 32 px JPEGs in and decodes it to 64 px.
"""

import io
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from mldan.datasets import arrays, prepare
from mldan.plan.catalogue import built_in
from mldan.plan.study import Study

VISDA = built_in()["visda"]


def write_archive(path: Path, count: int) -> None:
    random = np.random.default_rng(0)
    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for index in range(count):
            file = io.BytesIO()
            Image.fromarray(random.integers(256, size=(32, 32, 3), dtype=np.uint8)).save(
                file, "JPEG"
            )
            entry = tarfile.TarInfo(f"train/{VISDA.classes[index % 12]}/{index}.jpg")
            entry.size = file.tell()
            archive.addfile(entry, io.BytesIO(file.getvalue()))


def measure(folder: Path, count: int) -> None:
    VISDA.domains["Syn"] = VISDA.domains["Syn"].model_copy(update={"images": count})
    study = Study(data_dir=folder / "data", cache_dir=folder / "cache")
    stages = {
        "add": lambda: prepare.add(study, "visda", folder / "train.tar"),
        "decode": lambda: arrays.images(study, "visda", "Syn", "train", 64),
    }
    report = [f"{count:,} images"]
    for name, stage in stages.items():
        wall, cpu = time.perf_counter(), time.process_time()
        stage()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        report.append(f"{name} {wall:.1f} s ({cpu:.1f} s of CPU)")
    # The peak resident size, which Linux gives in KiB, bounds private memory from above.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(*report, f"peak memory {peak / 1e6:.0f} MB", sep="; ", flush=True)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--write"]:
        return write_archive(Path(arguments[1], "train.tar"), int(arguments[2]))
    if arguments[:1] == ["--measure"]:
        return measure(Path(arguments[1]), int(arguments[2]))
    for count in arguments or ["20000", "200000"]:
        with tempfile.TemporaryDirectory() as folder:
            for stage in ("--write", "--measure"):
                subprocess.run([sys.executable, __file__, stage, folder, count], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
