"""Calling git and DVC."""

import os
import subprocess
import sys
from pathlib import Path

from mldan.errors import UserError


def git(*arguments: str | Path, folder: Path = Path(), stdin: str = "") -> None:
    _run("git", ["git", "--literal-pathspecs", *arguments], folder, stdin)


def dvc(*arguments: str | Path, folder: Path = Path()) -> None:
    _run("DVC", [sys.executable, "-m", "dvc", *arguments], folder, "")


def _run(name: str, command: list[str | Path], folder: Path, stdin: str) -> None:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=environment, cwd=folder
    )
    if done.returncode:
        raise UserError(f"{name} failed: {done.stderr.strip()}")
