"""A preset: the settings that turn one workflow into a demo, a CPU study or the reproduction."""

from typing import Any

from pydantic import PositiveInt

from mldan.errors import UserError
from mldan.plan.strict import Strict, parse, read_yaml, unknown
from mldan.plan.study import Names, Seeds, config_dir


class Override(Strict):
    """Settings for the runs that match. A filter that is left out matches every run."""

    dataset: Names | None = None
    task: Names | None = None
    method: Names | None = None
    set: dict[str, Any]

    def matches(self, dataset: str, task: str, method: str) -> bool:
        filters = ((self.dataset, dataset), (self.task, task), (self.method, method))
        return all(allowed is None or value in allowed for allowed, value in filters)


class Preset(Strict):
    description: str
    seeds: Seeds
    runs_per_job: PositiveInt = 1
    # For each benchmark, the demo domain that stands in for each of its domains.
    stand_ins: dict[str, dict[str, str]] = {}
    noise: dict[str, Any] = {}
    overrides: list[Override]


def load_preset(name: str) -> Preset:
    files = {path.stem: path for path in sorted((config_dir() / "presets").glob("*.yaml"))}
    if name not in files:
        raise UserError(unknown("preset", name, files))
    return parse(Preset, read_yaml(files[name]), files[name])
