"""A new study folder: the workflow that the package carries, with git and DVC set up."""

import shutil
from pathlib import Path

from mldan.errors import UserError
from mldan.files import atomic
from mldan.plan.study import template_dir
from mldan.records.tools import dvc, git

# pyproject.toml puts the same into the wheel.
PARTS = ("Snakefile", "config", "profiles", "workflow", ".gitignore", ".dvcignore")


def init_study(folder: Path) -> list[Path]:
    """Adds only what the folder lacks. Gives the files that it kept though they differ."""
    if not shutil.which("git"):
        raise UserError("a study needs git, which is not installed.")
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, not a folder.")
    template, kept = template_dir(), []
    if not (template / "Snakefile").exists():
        raise UserError(f"this copy of mldan lacks its workflow, in {template}. Install it again.")
    parts = [path for part in PARTS for path in (template / part, *(template / part).rglob("*"))]
    for source in filter(Path.is_file, sorted(parts)):
        target = folder / source.relative_to(template)
        if not target.exists():
            with atomic(target) as scratch:
                shutil.copyfile(source, scratch)
        elif target.read_bytes() != source.read_bytes():
            kept.append(target)
    if is_new := not (folder / ".git").exists():
        git("init", folder=folder)
    if not (folder / ".dvc").exists():
        dvc("init", folder=folder)
        dvc("config", "core.analytics", "false", folder=folder)
        dvc("config", "core.check_update", "false", folder=folder)
    if is_new:
        git("add", "--force", "--", *PARTS, ".dvc/config", folder=folder)
    return kept
