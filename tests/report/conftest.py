import shutil
from functools import partial

import pytest

from mldan.plan.study import config_dir
from report.made_up import MadeUpStudy


@pytest.fixture
def study(tmp_path):
    """Makes studies that share one results folder."""
    return partial(MadeUpStudy, tmp_path)


@pytest.fixture
def own_config(tmp_path, monkeypatch):
    """A copy of `config/` to edit, with the current folder beside it."""
    shutil.copytree(config_dir(), tmp_path / "config")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "config"
