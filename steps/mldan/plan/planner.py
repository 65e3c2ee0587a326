"""From a study's settings and its tables to the runs that fill them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any

from mldan.errors import UserError
from mldan.plan import catalogue, sweeps
from mldan.plan.own_methods import MethodError, mistake
from mldan.plan.presets import load_preset
from mldan.plan.pretrained import pin_of, weights_digest
from mldan.plan.runs import Evaluation, Run
from mldan.plan.settings import (
    BUILT_IN_BACKBONES,
    DIGIT_NETWORKS,
    NoiseSettings,
    TrainSettings,
    UnreadSettings,
    blaming,
    method_names,
    method_settings,
    own_file,
    own_method_names,
)
from mldan.plan.strict import parse, unknown
from mldan.plan.study import Study, template_dir
from mldan.plan.tables import (
    Cell,
    Column,
    ColumnSpec,
    Row,
    RowSpec,
    SweptRow,
    Table,
    TableSpec,
    load_table_specs,
)
from mldan.plan.tasks import task_domains, task_name
from mldan.plan.yaml_files import yaml_files

# A run's settings, the checksum of its pretrained weights, and its fault.
Recipe = tuple[TrainSettings, str | None, str | None]


class Plan:
    def __init__(self, study: Study, pin: Callable[[Study, str], None] | None = None) -> None:
        """`pin` is told of each backbone that is new to the study. Only it needs timm."""
        self.study, self._pin = study, pin and cache(partial(pin, study))
        self.preset = load_preset(study.preset)
        self.seeds = study.seeds or self.preset.seeds
        noise = {**self.preset.noise, **study.noise, "levels": study.noise_levels}
        self.noise = parse(NoiseSettings, noise, "Setting 'noise'")
        self._runs: dict[tuple[str, str, str], Run] = {}
        self._recipes: dict[tuple[str, ...], Recipe] = {}
        self._check_names()

    def run(
        self, dataset: str, task: str, method: str, seed: int, changes: Mapping[str, Any] = {}
    ) -> Run:
        """Later wins: the method's recipe, the preset, the study's `set`, then `changes`."""
        if (asked := (dataset, task, method, repr(changes))) not in self._recipes:
            self._recipes[asked] = self._recipe(dataset, task, method, changes)
        run = Run(dataset, task, method, seed, *self._recipes[asked])
        return self._runs.setdefault((dataset, task, run.name), run)

    def stand_in(self, dataset: str, task: str) -> tuple[str, str]:
        """The (dataset, task) that this preset trains for a benchmark's task."""
        task, *others = catalogue.dataset(self.study, dataset).tasks_of([task])
        if others:
            raise UserError(f"one run has one task. Choose from: {', '.join([task, *others])}.")
        if not self.has_stand_in(dataset):
            return dataset, task
        stand_ins = self.preset.stand_ins[dataset]
        for domain in set(task_domains(task)) - stand_ins.keys():
            raise UserError(
                f"the {self.study.preset} preset has no stand-in for {dataset} {domain}. "
                "Choose another preset, such as frozen."
            )
        *sources, target = (stand_ins[domain] for domain in task_domains(task))
        return "demo", catalogue.dataset(self.study, "demo").tasks_of([task_name(sources, target)])[
            0
        ]

    def has_stand_in(self, dataset: str) -> bool:
        return dataset in self.preset.stand_ins and dataset not in self.study.benchmarks

    @cached_property
    def tables(self) -> dict[str, Table]:
        specs = load_table_specs() | self._own_benchmarks()
        return {
            name: self._expand(name, spec)
            for name, spec in specs.items()
            if not self._is_displaced(name, spec)
        }

    @cached_property
    def targets(self) -> dict[str, list[Table]]:
        """What Snakemake can be asked for, and the tables and figures of each."""
        targets: dict[str, list[Table]] = {}
        for table in self.tables.values():
            for target in table.spec.targets:
                targets.setdefault(target, []).append(table)
        return targets

    def tables_of(self, targets: Sequence[str]) -> list[Table]:
        """`table:NAME` stands for one table, whatever its targets."""
        known = self.targets | {f"table:{name}": [table] for name, table in self.tables.items()}
        for target in set(targets) - known.keys():
            raise UserError(unknown("target", target, self.targets))
        return list({table.name: table for target in targets for table in known[target]}.values())

    @cached_property
    def evaluations_by_run(self) -> dict[Run, list[Evaluation]]:
        """The runs whose weights are kept, and why."""
        by_run: dict[Run, list[Evaluation]] = {}
        for evaluation in evaluations_of(self.tables.values()):
            by_run.setdefault(evaluation.run, []).append(evaluation)
        return by_run

    def _recipe(self, dataset: str, task: str, method: str, changes: Mapping[str, Any]) -> Recipe:
        shared = self.preset.settings(dataset, task, method) | self.study.set

        def read(model: type[TrainSettings]) -> TrainSettings:
            # Settings made for all runs apply to the methods that have them.
            values = {k: v for k, v in shared.items() if k in model.model_fields}
            return parse(model, {**values, **changes}, f"Settings of {method} on {dataset}")

        try:
            with blaming(method):
                settings, fault = read(method_settings(method)), None
        except UserError as error:
            if not (file := own_file(method)):
                raise
            settings = read(UnreadSettings)
            fault = str(error if isinstance(error, MethodError) else mistake(file, str(error)))
        self._meet(settings.backbone)
        return settings, weights_digest(self.study, settings.backbone), fault

    def _check_names(self) -> None:
        settings = {key for name in method_names() for key in method_settings(name).model_fields}
        overrides, methods = self.preset.overrides, [*method_names(), *own_method_names()]
        used_settings = [*self.study.set, *(key for o in overrides for key in o.set)]
        for name in own_method_names() if set(used_settings) - settings else ():
            try:
                settings |= method_settings(name).model_fields.keys()
            except MethodError:  # Any of them may be its own.
                settings |= set(used_settings)
        checks: list[tuple[str, Iterable[str], Iterable[str]]] = [
            ("setting", used_settings, settings),
            ("method", [name for o in overrides for name in o.method or ()], methods),
            (
                "dataset",
                [*(self.study.datasets or ()), *(d for o in overrides for d in o.dataset or ())],
                catalogue.names(self.study),
            ),
        ]
        for kind, used, known in checks:
            for name in used:
                if name not in known:
                    raise UserError(unknown(kind, name, sorted(known)))
        for key, value in self.study.set.items():
            if isinstance(value, list) and key in TrainSettings.model_fields:
                raise UserError(
                    f"set: {key} has a list. Put a sweep in a table's `set` or a row's."
                )
        for backbone in self.study.weights:
            if backbone in DIGIT_NETWORKS:
                raise UserError(f"weights: {backbone} is trained from scratch, and takes none.")
            self._meet(backbone)

    def _meet(self, backbone: str) -> None:
        if self._pin and backbone not in BUILT_IN_BACKBONES and not pin_of(self.study, backbone):
            self._pin(backbone)

    def _is_displaced(self, name: str, spec: TableSpec) -> bool:
        """Whether it is a table of ours on a dataset whose name the study gives to another."""
        own, ours = self.study.benchmarks, catalogue.built_in()
        taken = {column.dataset for column in spec.columns} & own.keys() & ours.keys()
        unlike = any(own[each].domains.keys() != ours[each].domains.keys() for each in taken)
        return unlike and name in yaml_files(template_dir() / "config" / "tables")

    def _own_benchmarks(self) -> dict[str, TableSpec]:
        return {
            f"benchmark_{name}": TableSpec(
                targets=("all_tables", f"benchmark_{name}"),
                caption=f"Accuracy (%) on {benchmark.title or name}.",
                average=True,
                columns=[ColumnSpec(dataset=name)],
                rows=[RowSpec(label=method, method=method) for method in benchmark.methods],
            )
            for name, benchmark in self.study.benchmarks.items()
        }

    def _expand(self, name: str, spec: TableSpec) -> Table:
        spec = sweeps.spelled_out(spec)
        columns = [column for group in spec.columns for column in self._columns(group)]
        if spec.average:
            tasks = tuple(task for column in columns for task in column.tasks)
            left_out = tuple(dict.fromkeys(d for column in columns for d in column.left_out))
            columns.append(Column("avg", tasks, columns[0].selection, left_out))
        if spec.kind == "noise":
            rows = [
                Row(f"{row.label} In={level or 0}", row, level)
                for row in spec.rows
                for level in self.noise.levels
            ]
        else:
            rows = [Row(row.label, row) for row in spec.rows]
        cells = [self._cell(name, spec, row, column) for row in rows for column in columns]
        return Table(name, spec, rows, columns, cells)

    def _columns(self, spec: ColumnSpec) -> list[Column]:
        names = catalogue.dataset(self.study, spec.dataset).tasks_of(spec.tasks)
        tasks = [self.stand_in(spec.dataset, task) for task in names]
        selection = spec.selection or self.study.selection
        wanted = self.study.datasets is None or spec.dataset in self.study.datasets
        left_out = () if wanted else (spec.dataset,)
        if spec.label:
            return [Column(spec.label, tuple(tasks), selection, left_out, spec.set)]
        return [Column(task[1], (task,), selection, left_out, spec.set) for task in tasks]

    def _cell(self, table: str, spec: TableSpec, row: Row, column: Column) -> Cell:
        seeds = self.seeds[:1] if spec.first_seed_only else self.seeds

        def row_runs(row: RowSpec, seeds: Sequence[int] = seeds) -> tuple[Run, ...]:
            candidates = row.candidates if isinstance(row, SweptRow) else ()
            return tuple(
                self.run(dataset, task, row.method, seed, spec.set | column.set | each.set)
                for dataset, task in column.tasks
                for seed in seeds
                for each in candidates or [row]
            )

        runs = row_runs(row.spec)
        if row.choice == "source-validation" and not all(r.settings.validation_share for r in runs):
            raise UserError(f"row '{row.label}' needs held-out images: set validation_share: 0.1.")
        evaluations: Iterable[Evaluation] = ()
        if spec.kind == "noise":
            evaluations = (Evaluation("noise", run, noise=self.noise) for run in runs)
        elif spec.kind == "embedding" or spec.kind == "confusion":
            evaluations = (Evaluation(spec.kind, run) for run in runs)
        elif spec.kind == "distance":
            if any(run.settings.target_classes != "all" for run in runs):
                raise UserError("a table of kind distance needs target_classes=all.")
            pairs = zip(runs, row_runs(spec.rows[0]), strict=True)
            evaluations = (Evaluation("distance", run, reference=first) for run, first in pairs)
        further = row_runs(row.spec, self._further_seeds(table, spec))
        return Cell(table, row, column, runs, tuple(evaluations), further)

    def _further_seeds(self, table: str, spec: TableSpec) -> list[int]:
        further = None if self.study.seeds or spec.kind != "accuracy" else self.preset.further_seeds
        if not further or table not in further.tables:
            return []
        return [seed for seed in further.seeds if seed not in self.seeds]


def _cells(tables: Iterable[Table], wanted: bool) -> list[Cell]:
    return [cell for t in tables for cell in t.cells if not (wanted and cell.column.left_out)]


def runs_of(tables: Iterable[Table], wanted: bool = False) -> list[Run]:
    """With `wanted`, less those that `datasets=` leaves out."""
    return list(dict.fromkeys(run for cell in _cells(tables, wanted) for run in cell.runs))


def evaluations_of(tables: Iterable[Table], wanted: bool = False) -> list[Evaluation]:
    return list(dict.fromkeys(e for cell in _cells(tables, wanted) for e in cell.evaluations))
