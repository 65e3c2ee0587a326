"""Where, when and with what a number was made."""

import json
import os
import platform
import shutil
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

import torch

from mldan.plan.code import GPU_ONLY, PACKAGE, digest
from mldan.records.schema import Provenance
from mldan.train.compute import Compute
from mldan.train.device import device_name

LIBRARIES = ("torch", "torchvision", "numpy", "pillow", "scikit-learn")


def provenance(compute: Compute, seconds: float) -> Provenance:
    return Provenance(
        commit=_commit(),
        versions=_versions(),
        device=device_name(compute.device),
        precision=compute.precision,
        threads=torch.get_num_threads(),
        seconds=round(seconds, 2),
        finished=datetime.now(UTC),
        gpu_code=digest(GPU_ONLY) if compute.device.type == "cuda" else "",
    )


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


@cache
def _commit() -> str | None:
    """The code's commit, with `+` if the code was edited since. A copy without git is told it."""
    if given := os.environ.get("MLDAN_COMMIT"):
        return given
    if not (PACKAGE.parents[1] / ".git").exists() or not shutil.which("git"):
        return _installed_commit()

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(PACKAGE), *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    commit = git("rev-parse", "--short=12", "HEAD")
    return commit + ("+" if git("status", "--porcelain", ".") else "") if commit else None


def _installed_commit() -> str | None:
    """pip notes the commit when it installs from a git URL."""
    for note in PACKAGE.parent.glob("mldan-*.dist-info/direct_url.json"):
        return json.loads(note.read_bytes()).get("vcs_info", {}).get("commit_id", "")[:12] or None
    return None
