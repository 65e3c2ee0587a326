"""The figures that are tables of their own in `config/tables/`: by class, t-SNE and so on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mldan.console import distinct
from mldan.csv_files import csv_text
from mldan.plan.planner import runs_of
from mldan.plan.tables import Cell, Column, Table
from mldan.report.analysis import measures, protocol
from mldan.report.analysis.aggregate import Evidence, Measure, Measured, Sample
from mldan.report.figures.chart import (
    Affinity,
    Chart,
    Confusions,
    Missing,
    Panel,
    Plot,
    Scatter,
    Series,
)
from mldan.report.tables.sheet import Entry

SPREAD = "Error bars are one standard deviation over seeds."


def table_chart(evidence: Evidence, table: Table) -> Chart:
    makers = {"per-class": _per_class, "embedding": _embedding, "confusion": _confusion}
    make = makers.get(table.spec.kind, _curves)
    plan = evidence.plan
    chart = Chart(table.name, protocol.title(plan, table), protocol.caption(plan, table), [])
    chart = make(evidence, table, chart)
    notes = [protocol.setup(runs_of([table])), *shortfalls(evidence, table)]
    return replace(chart, caption=" ".join([chart.caption, *notes]))


def series(label: str, points: Iterable[tuple[float, Measured]], colour: int) -> Series:
    """Missing points are left out."""
    known = [(x, found.mean, found.std or 0.0) for x, found in points if found.mean is not None]
    x, y, spread = ([point[axis] for point in known] for axis in range(3))
    return Series(label, x, y, spread, colour)


def or_missing(plot: Plot, cells: Iterable[Measured]) -> Panel:
    if drawn := [found for found in plot.series if found.x]:
        return replace(plot, series=drawn)
    return Missing(plot.title, _reason(cells))


def _reason(cells: Iterable[Measured]) -> str:
    reasons = (note for cell in cells for note in cell.notes or [cell.seed_count])
    return "; ".join(distinct(reasons))


def shortfalls(evidence: Evidence, table: Table, column: Column | None = None) -> list[str]:
    """What a table would mark in its cells, for a figure's caption."""
    rows: dict[str, list[str]] = {}
    for cell in cells_in(table, column) if column else table.cells:
        found = measures.cell_accuracy(evidence, table, cell)
        for note in [found.seed_count] * bool(found.seeds_diverged) + found.notes:
            if found.n or found.seeds_diverged or not cell.column.left_out:
                rows.setdefault(note, []).append(protocol.row_name(table, cell.row))
    everyone = {protocol.row_name(table, row) for row in table.rows}
    return [
        f"{'All' if set(names) == everyone else ', '.join(distinct(names))} ({note})."
        for note, names in rows.items()
    ]


def cells_in(table: Table, column: Column) -> list[Cell]:
    return [cell for cell in table.cells if cell.column is column]


def _per_class(evidence: Evidence, table: Table, chart: Chart) -> Chart:
    def gain(name: str) -> Measure:
        def measure(sample: Sample) -> float | str:
            gains = measures.class_gains(evidence, table, sample)
            return gains if isinstance(gains, str) else gains[name]

        return measure

    for column in table.columns:
        baseline, *cells = cells_in(table, column)
        records = [record for run in baseline.runs if (record := evidence.record(run))]
        names = distinct(name for record in records for name in record.class_accuracy)
        harmed = [evidence.aggregate(c, measures.classes_harmed(evidence, table)) for c in cells]
        bars = []
        for colour, (cell, count) in enumerate(zip(cells, harmed, strict=True)):
            gains = [evidence.aggregate(cell, gain(name)) for name in names]
            chart.entries.extend(
                Entry((cell.row.label, f"{column.label} {name}"), found, cell.runs)
                for name, found in zip(names, gains, strict=True)
            )
            label = protocol.row_name(table, cell.row)
            bars.append(series(label, enumerate(gains), colour) if count.n else Series("", [], []))
        task = protocol.column_name(evidence.plan, table, column)
        plot = Plot("bars", task, "", "Gain over source only (points)", bars, names)
        chart.panels.append(or_missing(plot, harmed))
    return replace(chart, per_row=1, caption=f"{chart.caption} {SPREAD}")


def learning_curves(evidence: Evidence, table: Table, column: Column) -> tuple[Panel, list[Entry]]:
    cells, lines, entries = [c for c in cells_in(table, column) if not c.row.choice], [], []
    for colour, cell in enumerate(cells):
        points = [(step, evidence.aggregate(cell, _at(step))) for step in steps_of(evidence, cell)]
        lines.append(series(protocol.row_name(table, cell.row), points, colour))
        key = protocol.column_key(evidence.plan, table, column)
        entries += [Entry((cell.row.label, f"{key} step {x}"), y, cell.runs) for x, y in points]
    title = protocol.column_name(evidence.plan, table, column)
    plot = Plot("lines", title, "Step", "Target accuracy (%)", lines, whole_x=True)
    return or_missing(
        plot, (measures.cell_accuracy(evidence, table, cell) for cell in cells)
    ), entries


def steps_of(evidence: Evidence, cell: Cell) -> Sequence[int]:
    records = (record for run in cell.runs if (record := evidence.record(run)))
    return sorted({point.step for record in records for point in record.history})


def _at(step: int) -> Measure:
    def measure(sample: Sample) -> float | str:
        found = (point.accuracy for point in sample.record.history if point.step == step)
        return next(found, "the tasks were scored at different steps")

    return measure


def _curves(evidence: Evidence, table: Table, chart: Chart) -> Chart:
    for column in table.columns:
        panel, entries = learning_curves(evidence, table, column)
        chart.panels.append(panel)
        chart.entries.extend(entries)
    return replace(chart, per_row=2, caption=f"{chart.caption} {SPREAD}")


def _embedding(evidence: Evidence, table: Table, chart: Chart) -> Chart:
    """For each column, a t-SNE of each row's first run; then ILA-DA's affinities, if it is last."""
    for column in table.columns:
        task = protocol.column_name(evidence.plan, table, column)
        for cell in cells_in(table, column):
            found = measures.cell_accuracy(evidence, table, cell)
            name = protocol.row_name(table, cell.row)
            evaluated = [s.evaluation.embedding for s in found.samples if s.evaluation]
            affinities = f"Affinities of {name}"
            if evaluated and (first := evaluated[0]):
                names = first.classes or list(found.samples[0].record.class_accuracy)
                classes = [names[label] for label in first.labels]
                chart.panels.append(
                    Scatter(f"{name}, {task}", first.points, classes, first.is_target)
                )
                last: Panel = Affinity(affinities, first.affinity)
            else:
                chart.panels.append(Missing(f"{name}, {task}", _reason([found])))
                last = Missing(affinities, _reason([found]))
        if table.rows[-1].spec.method.startswith("ila-da"):
            chart.panels.append(last)
    return replace(chart, per_row=2 if len(chart.panels) in (2, 4) else 3)


def _confusion(evidence: Evidence, table: Table, chart: Chart) -> Chart:
    """Summed over each cell's tasks and seeds."""
    rows: list[dict[str, object]] = []
    for column in table.columns:
        task = protocol.column_name(evidence.plan, table, column)
        for cell in cells_in(table, column):
            found = measures.cell_accuracy(evidence, table, cell)
            title = f"{protocol.row_name(table, cell.row)}, {task}"
            made = [m for s in found.samples if s.evaluation and (m := s.evaluation.confusion)]
            if not made or any(each.classes != made[0].classes for each in made):
                reason = "its tasks have different classes" if made else _reason([found])
                chart.panels.append(Missing(title, reason))
                continue
            classes, counts = made[0].classes, np.sum([each.counts for each in made], axis=0)
            chart.panels.append(Confusions(title, classes, counts.tolist()))
            rows += [
                {"row": cell.row.label, "column": column.label, "images": int(counts[true, given])}
                | {"true": classes[true], "predicted": classes[given]}
                for true, given in np.argwhere(counts)
            ]
    many = any(isinstance(panel, Confusions) and len(panel.classes) > 16 for panel in chart.panels)
    return replace(
        chart,
        caption=f"{chart.caption} Each row is in percent of its true class.",
        per_row=1 if many else 2,
        csv=csv_text(("row", "column", "true", "predicted", "images"), rows),
    )
