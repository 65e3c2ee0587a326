import pytest

from data.samples import CLASSES
from mldan.plan import catalogue
from mldan.plan.study import Study


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("MLDAN_OFFLINE", "1")


@pytest.fixture
def new_study(tmp_path):
    def make(folder="study", **settings):
        root = tmp_path / folder
        return Study(data_dir=root / "data", cache_dir=root / "cache", **settings)

    return make


@pytest.fixture
def study(new_study):
    return new_study()


@pytest.fixture
def revise(monkeypatch):
    """Change a catalogue entry for one test; `each` changes all its domains."""

    def change(name, each=None, domains=None, **changes):
        values = catalogue.built_in()[name].model_dump() | changes
        for code, domain in values["domains"].items():
            domain |= (each or {}) | (domains or {}).get(code, {})
        monkeypatch.setitem(catalogue.built_in(), name, catalogue.DatasetInfo(**values))

    return change


@pytest.fixture
def small_office(revise):
    revise("office31", each={"images": 6, "reference": None}, classes=CLASSES, sources=[])
