"""A study's folder: the workflow that the package carries, with git and DVC set up."""

import shutil
from pathlib import Path

from mldan.errors import UserError
from mldan.files import check_writable, file_digest, write_if_changed
from mldan.plan.study import template_dir
from mldan.records.tools import dvc, git

# pyproject.toml puts the same into the wheel.
RULE_LISTS = (".gitignore", ".gitattributes", ".dvcignore")
PARTS = ("Snakefile", "config", "profiles", "workflow", *RULE_LISTS)
# How the SHA-256 begins of each file that an earlier release copied, and this one replaces.
RELEASED = {
    "Snakefile": "c0495a8218a8",
    "workflow/rules/common.smk": "872f861be598",
    "workflow/rules/console.smk": "2b3235dc46cf",
    "workflow/rules/jobs.smk": "0aeb9760086b",
    "workflow/rules/save.smk": "443bf46c8fbb",
    "profiles/default/config.yaml": "13e84e4bfebd",
    "profiles/slurm/config.yaml": "7a8c529760aa",
}


def init_study(folder: Path) -> list[Path]:
    """Adds what the folder lacks, and upgrades what was never edited. Gives the files that it
    kept though they differ."""
    if not shutil.which("git"):
        raise UserError("a study needs git, which is not installed.")
    check_writable(folder)
    template, written, kept = template_dir(), [], []
    if not (template / "Snakefile").exists():
        raise UserError(f"this copy of mldan lacks its workflow, in {template}. Install it again.")
    for name, digest in RELEASED.items():
        if (folder / name).is_file() and file_digest(folder / name).startswith(digest):
            (folder / name).unlink()
    parts = [path for part in PARTS for path in (template / part, *(template / part).rglob("*"))]
    for source in filter(Path.is_file, sorted(parts)):
        target = folder / (name := source.relative_to(template).as_posix())
        if not target.exists():
            write_if_changed(target, source.read_bytes())
            written.append(name)
        elif name in RULE_LISTS:
            _add_rules(target, source)
        elif target.read_bytes() != source.read_bytes():
            kept.append(target)
    if is_new := not (folder / ".git").exists():
        git("init", folder=folder)
    if not (folder / ".dvc").exists():
        dvc("init", folder=folder)
        dvc("config", "core.analytics", "false", folder=folder)
        dvc("config", "core.check_update", "false", folder=folder)
        written.append(".dvc/config")
    if is_new and written:
        git("add", "--force", "--", *written, folder=folder)
    return kept


def _add_rules(theirs: Path, ours: Path) -> None:
    before = theirs.read_bytes()
    rules = [line for line in ours.read_bytes().splitlines() if line[:1] not in b"#"]
    if lacking := [rule for rule in rules if rule not in before.splitlines()]:
        with theirs.open("ab") as file:
            file.write(b"\n".join([b"", b"# mldan", *lacking, b""]))
