"""Tables and figures as data: the YAML in `config/tables/`, and the cells that it expands to."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from mldan.plan.runs import Evaluation, Run
from mldan.plan.strict import Strict, parse
from mldan.plan.study import Names, Selection, config_dir
from mldan.plan.yaml_files import read_yaml, yaml_files

Kind = Literal["accuracy", "noise", "distance", "embedding", "per-class", "curves"]


class RowSpec(Strict):
    label: str
    method: str
    set: dict[str, Any] = {}
    latex: str | None = None


class ColumnSpec(Strict):
    """One column for each task or, given a label, one column for their mean."""

    dataset: str
    tasks: Names | None = None
    label: str | None = None
    selection: Selection | None = None


class TableSpec(Strict):
    targets: Names
    kind: Kind = "accuracy"
    caption: str
    # The heading in the report, for files that are not named table_N or figure_N.
    title: str | None = None
    row_header: str = "Method"
    # Adds a column with the seconds that one of the first column's runs took.
    timed: bool = False
    # Further figures that the report draws from these runs.
    plots: tuple[Literal["sweep", "training", "margins"], ...] = ()
    # "ML-DAN/4": the paper, and its table that has published figures for these cells.
    published: str | None = None
    average: bool = False
    first_seed_only: bool = False
    set: dict[str, Any] = {}
    columns: list[ColumnSpec] = Field(min_length=1)
    rows: list[RowSpec] = Field(min_length=1)


@dataclass(frozen=True)
class Row:
    label: str
    spec: RowSpec
    noise_level: float | None = None


@dataclass(frozen=True)
class Column:
    label: str
    # (dataset, task) as trained: in the demo, those of the stand-ins.
    tasks: tuple[tuple[str, str], ...]
    selection: Selection
    # The benchmarks that `datasets=` leaves out. If there are any, nothing is trained for it.
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cell:
    """For each seed, the mean over the column's tasks; then the mean and spread over seeds."""

    row: Row
    column: Column
    runs: tuple[Run, ...]
    evaluations: tuple[Evaluation, ...] = ()


@dataclass(frozen=True)
class Table:
    name: str
    spec: TableSpec
    rows: list[Row]
    columns: list[Column]
    cells: list[Cell] = field(repr=False)


def load_table_specs() -> dict[str, TableSpec]:
    files = yaml_files(config_dir() / "tables")
    return {name: parse(TableSpec, read_yaml(path), path) for name, path in files.items()}
