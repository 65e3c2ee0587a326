"""Study folders for tests, and the commands that a user would type in them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from mldan.plan.code import PACKAGE

BIN = Path(sys.executable).parent
AUTHOR = {"NAME": "Tester", "EMAIL": "tester@example.invalid"}


class Folder:
    def __init__(self, root: Path, package: Path = PACKAGE) -> None:
        self.root, self.package = root, package
        self.environment = os.environ | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(
                filter(None, [str(package.parent), os.getenv("PYTHONPATH")])
            ),
            "MLDAN_OFFLINE": "1",
            "DVC_NO_ANALYTICS": "1",
            "CUDA_VISIBLE_DEVICES": "",
            **{f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in AUTHOR.items()},
        }

    def start(self, *command, **options) -> subprocess.Popen:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        return subprocess.Popen(command, cwd=self.root, env=self.environment, **options)

    def run(self, *command, fails: bool = False) -> str:
        process = self.start(*command)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def snakemake(self, target: str, *config: str, fails: bool = False) -> str:
        changes = ["--config", *config] if config else []
        return self.run("snakemake", "--cores", "1", target, *changes, fails=fails)

    def configure(self, **settings) -> "Folder":
        (self.root / "config" / "config.yaml").write_text(yaml.safe_dump(settings))
        return self

    def copy(self, to: Path) -> "Folder":
        """Every file gets a new timestamp."""
        shutil.copytree(self.root, to, symlinks=True, copy_function=shutil.copy)
        return Folder(to, self.package)

    def files(self, pattern: str) -> dict[str, bytes]:
        found = filter(Path.is_file, self.root.glob(pattern))
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}

    def runs(self) -> dict[str, bytes]:
        return self.files("results/*/runs/**/*.json")

    def tables(self) -> dict[str, bytes]:
        return self.files("report/*/tables/*")


def copy_of_package(to: Path) -> Path:
    return shutil.copytree(PACKAGE, to / "mldan")


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def zero_half(path: Path) -> None:
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def draw_shapes(folder: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    for label, brightness in (("dark", 0), ("light", 120)):
        (folder / label).mkdir(parents=True)
        for index in range(4):
            pixels = brightness + random.integers(100, size=(28, 28, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / label / f"{index}.png")
