"""A preset: the settings that turn one workflow into a demo, a CPU study or the reproduction."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, PositiveInt

from mldan.errors import UserError
from mldan.plan.strict import Strict, parse, unknown
from mldan.plan.study import Names, Seeds, config_dir
from mldan.plan.yaml_files import read_yaml, yaml_files


class Override(Strict):
    """Settings for the runs that match. A filter that is left out matches every run."""

    dataset: Names | None = None
    task: Names | None = None
    method: Names | None = None
    set: dict[str, Any]

    def matches(self, dataset: str, task: str, method: str) -> bool:
        filters = ((self.dataset, dataset), (self.task, task), (self.method, method))
        return all(allowed is None or value in allowed for allowed, value in filters)


class FurtherSeeds(Strict):
    """A table shows such a seed once all of its cells have it. Only `seeds=` trains them."""

    seeds: Seeds
    tables: Names


class Preset(Strict):
    description: str
    seeds: Seeds
    further_seeds: FurtherSeeds | None = None
    runs_per_job: PositiveInt = 1
    # For each benchmark, the demo domain that stands in for each of its domains.
    stand_ins: dict[str, dict[str, str]] = {}
    noise: dict[str, Any] = {}
    overrides: list[Override] = []

    def settings(self, dataset: str, task: str, method: str) -> dict[str, Any]:
        matching = (o.set for o in self.overrides if o.matches(dataset, task, method))
        return {key: value for values in matching for key, value in values.items()}


def load_preset(name: str, config: Path | None = None) -> Preset:
    folder = (config or config_dir()) / "presets"
    if name not in (names := yaml_files(folder)):
        raise UserError(unknown("preset", name, names))
    return parse(Preset, _with_bases(folder, name), names[name])


def _with_bases(folder: Path, name: str, within: tuple[str, ...] = ()) -> dict[str, Any]:
    """A preset's keys over those of the files that it `extends`. Their overrides come first."""
    files = {part + n: p for part in ("", "parts/") for n, p in yaml_files(folder / part).items()}
    if name in within:
        raise UserError(f"{files[name]} extends itself, by way of {', '.join(within)}.")
    if name not in files:
        raise UserError(f"{files[within[-1]]}: {unknown('preset', name, files)}")
    own = parse(_Layer, read_yaml(files[name]), files[name])
    values: dict[str, Any] = {}
    overrides: list[Any] = []
    for base in own.extends:
        values |= _with_bases(folder, base, (*within, name))
        overrides += values["overrides"]
    return values | (own.model_extra or {}) | {"overrides": overrides + own.overrides}


class _Layer(BaseModel, extra="allow"):
    extends: Names = ()
    overrides: list[Override] = []
