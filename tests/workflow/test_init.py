"""`mldan init`, and the wheel that carries the workflow."""

import os
import tomllib

import pytest

from mldan.cli.template import PARTS, init_study
from mldan.errors import UserError
from mldan.plan.study import template_dir
from workflow.studies import Folder


def test_the_wheel_carries_each_part_of_the_workflow():
    project = tomllib.loads((template_dir() / "pyproject.toml").read_text())
    carried = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert carried == {part: f"mldan/template/{part}" for part in PARTS}


def test_a_new_study_is_ready_to_commit(study):
    assert {line[:2] for line in study.run("git", "status", "--porcelain").splitlines()} == {"A "}
    assert study.run("dvc", "config", "core.analytics").strip() == "false"


def test_init_again_adds_what_lacks_and_keeps_edits(study):
    study.configure(preset="frozen")
    (study.root / "Snakefile").unlink()
    assert "Kept your config/config.yaml" in Folder(study.root).run("mldan", "init", ".")
    assert (study.root / "Snakefile").exists()
    assert study.run("mldan", "status").startswith("Preset frozen")


def test_init_refuses_a_file(study):
    assert "is a file" in study.run("mldan", "init", "Snakefile", fails=True)


def test_init_refuses_a_folder_that_is_not_writable(tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK)
    with pytest.raises(UserError, match="is not writable"):
        init_study(tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_init_stages_only_what_it_wrote_and_data_stays_ignored(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/secrets.env").write_text("secret")
    (tmp_path / "config/notes.txt").write_text("mine")
    (tmp_path / ".gitignore").write_text("*.env")
    folder = Folder(tmp_path)
    for _ in range(2):
        folder.run("mldan", "init", ".")
    staged = folder.run("git", "ls-files").split()
    assert "config/config.yaml" in staged
    assert not {"config/secrets.env", "config/notes.txt"} & set(staged)
    ignored = ["config/secrets.env", "data/office31/A.pack", "cache/x"]
    assert folder.run("git", "check-ignore", *ignored).split() == ignored
    assert (tmp_path / ".gitignore").read_text().count("/data/") == 1
