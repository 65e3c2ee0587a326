"""The settings of a whole study: `config/config.yaml`, changed by `--config`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from mldan.errors import UserError
from mldan.plan.strict import Strict, parse, read_yaml


def _listed(value: Any) -> Any:
    """`--config seeds=0,1,2` arrives as text, and `seeds=0` as a number."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int | float) else value


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values or len(set(values)) < len(values):
        raise ValueError("give at least one value, and none twice")
    return values


Listed = BeforeValidator(_listed)
Distinct = AfterValidator(_distinct)
Seeds = Annotated[tuple[Annotated[NonNegativeInt, Field(lt=2**31)], ...], Listed, Distinct]
Names = Annotated[tuple[str, ...], Listed, Distinct]
Folder = Annotated[Path, AfterValidator(Path.expanduser)]
Selection = Literal[
    "last", "target-batch-norm", "source-validation", "information", "bnm", "class-ami", "oracle"
]


class OwnBenchmark(Strict):
    """A user's benchmark: a short domain name for each folder of class folders."""

    domains: dict[Annotated[str, Field(pattern=r"^\w+$")], Folder] = Field(min_length=2)
    title: str | None = None
    methods: Names = ("source-only", "dann", "cdan", "ml-dan")


class Study(Strict):
    preset: str = "demo"
    datasets: Names | None = None
    seeds: Seeds | None = None
    set: dict[str, Any] = {}
    noise_levels: Annotated[tuple[NonNegativeFloat, ...], Listed, Distinct] = (0.0, 3.5, 5.0)
    noise: dict[str, Any] = {}
    selection: Selection = "last"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    train: bool = True
    accept_code: bool = False
    weights: dict[str, Folder] = {}
    benchmarks: dict[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$")], OwnBenchmark] = {}
    mirrors: dict[str, tuple[str, ...]] = {}
    data_dir: Folder = Path("data")
    cache_dir: Folder = Path("cache")
    results_dir: Folder = Path("results")
    report_dir: Folder = Path("report")


def template_dir() -> Path:
    """The workflow that the package carries: inside a wheel, or the checkout itself."""
    package = Path(__file__).parents[1]
    return package / "template" if (package / "template").is_dir() else package.parents[1]


def config_dir() -> Path:
    """The current study's `config/`; outside a study, the package's own."""
    here = Path("config")
    return here if (here / "presets").is_dir() else template_dir() / "config"


def load_study(changes: Mapping[str, Any] | None = None) -> Study:
    path = config_dir() / "config.yaml"
    saved = (read_yaml(path) if path.exists() else None) or {}
    if not isinstance(saved, dict):
        raise UserError(f"{path} must hold 'key: value' lines")
    return parse(Study, {**saved, **(changes or {})}, "Configuration")
