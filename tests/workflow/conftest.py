import pytest

from mldan.cli.template import init_study
from workflow.studies import Folder, copy_of_package, draw_shapes


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("MLDAN_OFFLINE", "1")
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(scope="session")
def empty(tmp_path_factory):
    """What `mldan init` makes. Its commands run a copy of the code, which no edit disturbs."""
    root = tmp_path_factory.mktemp("empty")
    init_study(root / "study")
    return Folder(root / "study", copy_of_package(root / "code"))


@pytest.fixture
def study(empty, tmp_path, monkeypatch):
    """An empty study of the test's own, which is also the current folder."""
    folder = empty.copy(tmp_path / "it's a $tudy")
    monkeypatch.chdir(folder.root)
    return folder


@pytest.fixture
def shapes(study):
    """A study with a tiny benchmark of its own, for a network that needs no pretrained weights."""
    for seed, domain in enumerate("AB"):
        draw_shapes(study.root / "images" / domain, seed)
    return study.configure(
        preset="paper",
        seeds=[0],
        set={"backbone": "lenet", "resize": 28, "crop": 28, "steps": 6},
        benchmarks={
            "shapes": {
                "domains": {"A": "images/A", "B": "images/B"},
                "methods": ["source-only", "dann"],
            }
        },
    )
