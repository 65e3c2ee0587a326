"""What made a report's numbers, and so what they may be called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mldan.console import counted, distinct
from mldan.plan import catalogue
from mldan.plan.planner import Plan, runs_of
from mldan.plan.pretrained import is_pinned
from mldan.plan.runs import Run
from mldan.plan.sweeps import assignment
from mldan.plan.tables import Column, Row, Table
from mldan.report.analysis.selection import RULES

REPRODUCTION = "reproduction"
OTHER = "another protocol"
DEMO = "demo"
_MEANING = {
    REPRODUCTION: "This is the reproduction.",
    OTHER: "This is another protocol than the papers', so it is not a reproduction.",
    DEMO: "Made-up data stands in for the benchmarks, so this says nothing about the papers.",
}


@dataclass(frozen=True)
class Protocol:
    preset: str
    standing: str
    description: str
    changes: list[str]
    oracle: bool

    @property
    def short(self) -> str:
        changed = ", with changed settings" if self.changes else ""
        return f"Preset {self.preset}{changed}.{self._warning}"

    @property
    def long(self) -> str:
        return f"Preset {self.preset}: {self.description}.{self._changed} {_MEANING[self.standing]}"

    def of(self, tables: Sequence[Table]) -> str:
        """Only a table with published figures is, or is not, a reproduction."""
        if self.standing == DEMO:
            bears = any(run.dataset == "demo" for run in runs_of(tables))
        else:
            bears = any(table.spec.published for table in tables)
        return f"Preset {self.preset}.{self._changed}" + f" {_MEANING[self.standing]}" * bears

    @property
    def _changed(self) -> str:
        return (f" Changed: {', '.join(self.changes)}." if self.changes else "") + self._warning

    @property
    def _warning(self) -> str:
        return " Oracle: steps are chosen with target labels." if self.oracle else ""


def protocol_of(plan: Plan) -> Protocol:
    study = plan.study
    changes = [assignment(key, value) for key, value in sorted(study.set.items())]
    changes += [assignment(f"noise.{key}", value) for key, value in sorted(study.noise.items())]
    changes += [f"other {backbone} weights" for backbone in other_weights(plan)]
    if study.selection != "last":
        changes.append(assignment("selection", study.selection))
    if plan.preset.stand_ins:
        standing = DEMO
    else:
        standing = REPRODUCTION if study.preset == "paper" and not changes else OTHER
    oracle = RULES[study.selection].uses_target_labels
    # The preset's own words would name a network that was not trained.
    renamed = study.set.keys() & {"backbone", "frozen"}
    description = "its recipe, on another network" if renamed else plan.preset.description
    return Protocol(study.preset, standing, description, changes, oracle)


def other_weights(plan: Plan) -> list[str]:
    """The backbones given a file that is not a copy of the pinned one."""
    return [name for name in sorted(plan.study.weights) if not is_pinned(plan.study, name)]


def setup(runs: Sequence[Run]) -> str:
    """The networks and the length of training that these runs really have."""

    def network(run: Run) -> str:
        name = re.sub(r"^resnet(\d+)$", r"ResNet-\1", run.settings.backbone)
        return f"{name}, {run.mode.replace('from-', 'from ')}, at {run.settings.crop} px"

    fewest, *others = sorted({run.settings.steps for run in runs})
    steps = f"{fewest:,} to {others[-1]:,} steps" if others else counted(fewest, "step")
    parts = [*distinct(map(network, runs)), steps]
    parts += ["several sources are pooled"] * any(run.sources[1:] for run in runs)
    kinds = distinct(run.settings.target_classes for run in runs)
    parts += [f"target classes: {' or '.join(kinds)}"] * (kinds != ["all"])
    return f"Backbone: {'; '.join(parts)}."


def title(plan: Plan, table: Table) -> str:
    kind, _, number = table.name.partition("_")
    if kind in ("table", "figure") and number.isdigit():
        return f"{kind.title()} {int(number)}"
    return _naming_stand_ins(plan, table, table.spec.title or table.name)


def subjects_of_columns(plan: Plan, table: Table) -> list[tuple[str, str]]:
    """Each column's benchmark and task or label, also where a stand-in is trained. Not `avg`."""
    return [
        (group.dataset, name)
        for group in table.spec.columns
        for name in (
            [group.label] if group.label else _info(plan, group.dataset).tasks_of(group.tasks)
        )
    ]


def benchmark_title(plan: Plan, name: str) -> str:
    return f"{_info(plan, name).title}{' stand-in' if plan.has_stand_in(name) else ''}"


def caption(plan: Plan, table: Table) -> str:
    on = ", ".join(distinct(_info(plan, group.dataset).title for group in table.spec.columns))
    usual = {"embedding": "t-SNE of the features", "confusion": "Confusion matrices"}
    text = table.spec.caption or f"{usual.get(table.spec.kind, 'Accuracy (%)')} on {on}."
    return _naming_stand_ins(plan, table, text)


def _naming_stand_ins(plan: Plan, table: Table, text: str) -> str:
    for name in distinct(group.dataset for group in table.spec.columns):
        if plan.has_stand_in(name):
            real = _info(plan, name).title
            text = text.replace(real, f"the demo's stand-in for {real}")
    return text


def metrics(plan: Plan, table: Table) -> str:
    trained = distinct(dataset for column in table.columns for dataset, _ in column.tasks)
    names = {"overall": "overall accuracy", "per-class": "mean per-class accuracy"}
    infos = [_info(plan, dataset) for dataset in trained]
    if len({info.metric for info in infos}) == 1:
        return names[infos[0].metric]
    return ", ".join(f"{names[info.metric]} on {info.title}" for info in infos)


def row_name(table: Table, row: Row) -> str:
    """The paper calls its source-only row after the network, which here may be another one."""
    backbones = {run.settings.backbone for run in runs_of([table])}
    misnamed = row.spec.label == "Resnet50" and backbones != {"resnet50"}
    return "Source only" if misnamed else row.spec.label


def column_key(plan: Plan, table: Table, column: Column) -> str:
    """The column's label, unless that names a benchmark for which a stand-in was trained."""
    for group in table.spec.columns:
        if column.label == group.label == _info(plan, group.dataset).title:
            return benchmark_title(plan, group.dataset)
    return column.label


def column_name(plan: Plan, table: Table, column: Column) -> str:
    if column.label == column.tasks[0][1]:
        return column.label.replace("-", "→")
    return "Avg" if column.label == "avg" else column_key(plan, table, column)


def _info(plan: Plan, name: str) -> catalogue.DatasetInfo:
    return catalogue.dataset(plan.study, name)
