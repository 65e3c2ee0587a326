"""Tables and figures as data: the YAML in `config/tables/`, and the cells that it expands to."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mldan.errors import UserError
from mldan.plan.runs import Evaluation, Run
from mldan.plan.strict import Strict, parse, unknown
from mldan.plan.study import Listed, Names, Selection, config_dir
from mldan.plan.yaml_files import read_yaml, yaml_files

Kind = Literal["accuracy", "noise", "distance", "embedding", "confusion", "per-class", "curves"]
# The selection rules that give a run a score, by which a sweep's values can be compared.
Choice = Literal["source-validation", "information", "bnm", "class-ami", "oracle"]
# These share the page that judges the papers' claims.
WITH_THE_PAPERS_PAGE = {"all_tables", "ila_da", "extended"}


class RowSpec(Strict):
    label: str
    method: str
    set: dict[str, Any] = {}
    latex: str | None = None


class SweptRow(RowSpec):
    """One of the rows that a row with lists of values stands for."""

    of: RowSpec
    values: dict[str, Any] = {}
    # Set for a row that shows, for each task and seed, the candidate which this rule scores best.
    choice: Choice | None = None
    candidates: tuple["SweptRow", ...] = ()


class ColumnSpec(Strict):
    """One column for each task or, given a label, one column for their mean."""

    dataset: str
    tasks: Names | None = None
    label: str | None = None
    selection: Selection | None = None
    set: dict[str, Any] = {}


class TableSpec(Strict):
    targets: Names
    kind: Kind = "accuracy"
    caption: str | None = None
    # The heading in the report, for files that are not named table_N or figure_N.
    title: str | None = None
    row_header: str = "Method"
    # Adds a column with the seconds that one of the first column's runs took.
    timed: bool = False
    # Further figures that the report draws from these runs.
    plots: tuple[Literal["sweep", "training", "margins", "ranking", "regret"], ...] | None = None
    # The rules that each choose a sweep's best value. The oracle's choice is always shown.
    choose: Annotated[tuple[Choice, ...], Listed] = ("information",)
    # "ML-DAN/4": the paper, and its table that has published figures for these cells.
    published: str | None = None
    average: bool = False
    first_seed_only: bool = False
    set: dict[str, Any] = {}
    columns: list[ColumnSpec] = Field(min_length=1)
    rows: list[RowSpec] = Field(min_length=1)
    # For a row's label, why it does worse than the first row. Only the cells that do show it.
    # It may name rows that are absent, since another table can supply them.
    below_first: dict[str, str] = {}

    @model_validator(mode="after")
    def _can_be_averaged(self) -> Self:
        if self.average and any(column.set for column in self.columns):
            raise ValueError("columns with a `set` of their own have no average")
        return self

    @field_validator("targets")
    @classmethod
    def _can_name_files(cls, targets: tuple[str, ...]) -> tuple[str, ...]:
        for target in targets:
            if target in ("index", "report") or not re.fullmatch(r"\w[\w.-]*", target):
                raise ValueError(f"'{target}' cannot name a page. Choose another word.")
        return targets

    @property
    def pages(self) -> list[str]:
        """Its targets that are not the papers', and so have a page of their own."""
        others = (target for target in self.targets if target not in WITH_THE_PAPERS_PAGE)
        return [target for target in others if not re.fullmatch(r"(table|figure)_\d+", target)]


@dataclass(frozen=True)
class Row:
    label: str
    spec: RowSpec
    noise_level: float | None = None

    @property
    def choice(self) -> Choice | None:
        return self.spec.choice if isinstance(self.spec, SweptRow) else None


@dataclass(frozen=True)
class Column:
    label: str
    # (dataset, task) as trained: in the demo, those of the stand-ins.
    tasks: tuple[tuple[str, str], ...]
    selection: Selection
    # The benchmarks that `datasets=` leaves out. If there are any, nothing is trained for it.
    left_out: tuple[str, ...] = ()
    set: dict[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Cell:
    """For each seed, the mean over the column's tasks; then the mean and spread over seeds."""

    table: str
    row: Row
    column: Column
    runs: tuple[Run, ...]
    evaluations: tuple[Evaluation, ...] = ()
    # Those of the preset's further seeds.
    further: tuple[Run, ...] = ()


@dataclass(frozen=True)
class Table:
    name: str
    spec: TableSpec
    rows: list[Row]
    columns: list[Column]
    cells: list[Cell] = field(repr=False)

    @property
    def further_runs(self) -> list[Run]:
        return list(dict.fromkeys(run for cell in self.cells for run in cell.further))

    @property
    def has_sweep(self) -> bool:
        return any(isinstance(row.spec, SweptRow) for row in self.rows)

    @property
    def plots(self) -> tuple[str, ...]:
        usual = ("training",) if self.spec.pages and self.spec.kind == "accuracy" else ()
        return usual if self.spec.plots is None else self.spec.plots


def load_table_specs() -> dict[str, TableSpec]:
    """In place of a list, `rows` may name another table, whose rows it then has."""
    files = yaml_files(config_dir() / "tables")
    tables = {name: read_yaml(path) for name, path in files.items()}
    rows = {name: table.get("rows") for name, table in tables.items() if isinstance(table, dict)}
    listed = {name: each for name, each in rows.items() if isinstance(each, list)}
    for name, other in rows.items():
        if isinstance(other, str):
            if other not in listed:
                raise UserError(f"{files[name]}: rows: {unknown('table', other, listed)}")
            tables[name] = tables[name] | {"rows": listed[other]}
    return {name: parse(TableSpec, table, files[name]) for name, table in tables.items()}
