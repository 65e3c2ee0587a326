"""The settings of a whole study: `config/config.yaml`, changed by `--config`."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    model_validator,
)

from mldan.errors import UserError
from mldan.plan.layout import Layout
from mldan.plan.strict import Strict, parse, unknown
from mldan.plan.yaml_files import read_yaml, yaml_files

LOGS = Path("logs")


def _listed(value: Any) -> Any:
    """`--config seeds=0,1,2` arrives as text, and `seeds=0` as a number."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int | float) else value


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values or len(set(values)) < len(values):
        raise ValueError("give at least one value, and none twice")
    return values


def expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise UserError(f"{path} begins with the home folder of an unknown user.") from None


Listed = BeforeValidator(_listed)
Distinct = AfterValidator(_distinct)
Seeds = Annotated[tuple[Annotated[NonNegativeInt, Field(lt=2**31)], ...], Listed, Distinct]
Names = Annotated[tuple[str, ...], Listed, Distinct]
Folder = Annotated[Path, AfterValidator(expanded)]
Selection = Literal[
    "last", "target-batch-norm", "source-validation", "information", "bnm", "class-ami", "oracle"
]


class OwnBenchmark(Strict):
    """A user's benchmark: a short domain name for each folder of classes or file of labels."""

    domains: dict[Annotated[str, Field(pattern=r"^\w+$")], Folder] = Field(min_length=2)
    # For the domains that are scored on other images than those that they adapt to.
    tests: dict[str, Folder] = {}
    tasks: Names | None = None
    # For the domains whose folders or columns are ambiguous. `A.test` is A's test split.
    layouts: dict[str, Layout] = {}
    title: str | None = None
    methods: Names = ("source-only", "dann", "cdan", "ml-dan")

    @model_validator(mode="after")
    def _names_its_own_domains(self) -> Self:
        for name in self.tests.keys() - self.domains.keys():
            raise ValueError(f"tests: {unknown('domain', name, self.domains)}")
        for name in self.layouts.keys() - self.places.keys():
            raise ValueError(f"layouts: {unknown('domain', name, self.places)}")
        return self

    @property
    def places(self) -> dict[str, Path]:
        return self.domains | {f"{code}.test": place for code, place in self.tests.items()}


class Study(Strict):
    preset: str = "demo"
    datasets: Names | None = None
    seeds: Seeds | None = None
    set: dict[str, Any] = {}
    noise_levels: Annotated[tuple[NonNegativeFloat, ...], Listed, Distinct] = (0.0, 3.5, 5.0)
    noise: dict[str, Any] = {}
    selection: Selection = "last"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    compile: bool = True
    tensorboard: bool = False
    train: bool = True
    accept_code: bool = False
    weights: dict[str, Folder] = {}
    benchmarks: dict[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$")], OwnBenchmark] = {}
    mirrors: dict[str, tuple[str, ...]] = {}
    data_dir: Folder = Path("data")
    cache_dir: Folder = Path("cache")
    results_dir: Folder = Path("results")
    report_dir: Folder = Path("report")

    @model_validator(mode="after")
    def _has_its_extras(self) -> Self:
        if self.tensorboard and not find_spec("tensorboard"):
            raise ValueError('tensorboard=true needs an extra: pip install "mldan[tensorboard]"')
        return self


def template_dir() -> Path:
    """The workflow that the package carries: inside a wheel, or the checkout itself."""
    package = Path(__file__).parents[1]
    return package / "template" if (package / "template").is_dir() else package.parents[1]


def config_dir() -> Path:
    """The current study's `config/`; outside a study, the package's own."""
    here = Path("config")
    return here if (here / "presets").is_dir() else template_dir() / "config"


def load_study(changes: Mapping[str, Any] | None = None) -> Study:
    path = yaml_files(config_dir()).get("config")
    saved = (path and read_yaml(path)) or {}
    if not isinstance(saved, dict):
        raise UserError(f"{path} must hold 'key: value' lines")
    return parse(Study, merged(saved, changes or {}), "Configuration")


def merged(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Key by key at every level, so that changing one nested setting keeps the others."""
    nested = (
        k for k, v in later.items() if isinstance(v, dict) and isinstance(earlier.get(k), dict)
    )
    return {**earlier, **later, **{key: merged(earlier[key], later[key]) for key in nested}}
