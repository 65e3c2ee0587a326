"""Figures that the report draws from a table's runs: sweeps, noise, training and margins."""

from dataclasses import replace
from itertools import groupby

from mldan.console import distinct
from mldan.plan.sweeps import assignment
from mldan.plan.tables import Cell, Column, SweptRow, Table
from mldan.report.analysis import measures, protocol
from mldan.report.analysis.aggregate import Evidence, Measure, Measured, Sample
from mldan.report.analysis.published import published
from mldan.report.figures.chart import Chart, Missing, Panel, Plot, Series
from mldan.report.figures.comparison import ranking, regret
from mldan.report.figures.primary import (
    SPREAD,
    cells_in,
    learning_curves,
    or_missing,
    series,
    shortfalls,
    steps_of,
)
from mldan.report.tables.accuracy import cells_of


def derived_chart(evidence: Evidence, plot: str, tables: list[Table]) -> Chart:
    if plot == "sweeps":
        return _sweeps(evidence, tables)
    makers = {"noise": _noise, "training": _training, "margins": _margins, "sweep": _sweep}
    makers |= {"ranking": ranking, "regret": regret}
    return makers[plot](evidence, tables[0])


def _sweep(evidence: Evidence, table: Table) -> Chart:
    """A panel for each row that has lists. Without any, the table's rows are the values."""
    name, column = f"{table.name}_sweep", table.columns[-1]
    if not table.has_sweep:
        return replace(_sweeps(evidence, [table]), name=name, title="The sweep")
    swept = [(c.row.spec, c) for c in cells_in(table, column) if isinstance(c.row.spec, SweptRow)]
    accuracy = f"Accuracy (%), {protocol.column_name(evidence.plan, table, column)}"
    panels = [
        _values(
            row.label, accuracy, [(s, measures.cell_accuracy(evidence, table, c)) for s, c in of]
        )
        for row, of in groupby(swept, lambda pair: pair[0].of)
    ]
    caption = (
        f"The last column of {protocol.title(evidence.plan, table)}, for each value. A dashed line "
        f"is what a rule reaches by choosing the value for each task and seed. {SPREAD}"
    )
    caption = " ".join([caption, *shortfalls(evidence, table, column)])
    return Chart(name, "The sweep", caption, panels, per_row=2)


def _values(title: str, y_label: str, rows: list[tuple[SweptRow, Measured]]) -> Panel:
    """Along the first swept setting, with a line for each combination of the others."""
    first, *others = rows[0][0].values
    places: dict[str, int] = {}
    points: dict[str, list[tuple[float, Measured]]] = {}
    for row, found in rows:
        if row.choice:
            points[f"chosen by {row.choice}"] = [(-0.5, found), (len(places) - 0.5, found)]
        else:
            value = assignment(first, row.values[first]).partition("=")[2]
            label = " ".join(assignment(key, row.values[key]) for key in others) or "each value"
            points.setdefault(label, []).append((places.setdefault(value, len(places)), found))
    lines = [series(label, points[label], colour) for colour, label in enumerate(points)]
    lines = [
        replace(line, spread=None, dashed=True, marked=False)
        if line.label.startswith("chosen by ")
        else line
        for line in lines
    ]
    plot = Plot("lines", title, first, y_label, lines, list(places))
    return or_missing(plot, (found for _, found in rows))


def _sweeps(evidence: Evidence, tables: list[Table]) -> Chart:
    panels, notes = [], []
    for table in tables:
        column = table.columns[-1]
        found = [measures.cell_accuracy(evidence, table, cell) for cell in cells_in(table, column)]
        points = [series("measured", enumerate(found), 0)]
        printed = [published(evidence.plan, table, row.label, column.label) for row in table.rows]
        if points[0].x and (known := {x: y for x, y in enumerate(printed) if y is not None}):
            points.append(Series("published", list(known), list(known.values()), None, 1, True))
        names = [row.label.partition(" ")[0] for row in table.rows]
        title = protocol.title(evidence.plan, table)
        plot = Plot("points", title, table.spec.row_header, "Accuracy (%)", points, names)
        panels.append(or_missing(plot, found))
        notes += [f"{title}: {note}" for note in shortfalls(evidence, table, column)]
    caption = f"The last column of each sweep's table. {SPREAD}"
    return Chart("sweeps", "The sweeps", " ".join([caption, *notes]), panels)


def _noise(evidence: Evidence, table: Table) -> Chart:
    panels: list[Panel] = []
    notes = []
    for column in table.columns[: -1 if table.spec.average else None]:
        cells, lines = cells_in(table, column), []
        for colour, spec in enumerate(table.spec.rows):
            cell = next(cell for cell in cells if cell.row.spec is spec)
            for random in (False, True):
                points = [
                    (level, evidence.aggregate(cell, measures.under_noise(level, random)))
                    for level in sorted(evidence.plan.noise.levels)
                ]
                name = "" if random else protocol.row_name(table, cell.row)
                lines.append(replace(series(name, points, colour), dashed=random))
        task = protocol.column_name(evidence.plan, table, column)
        panel = or_missing(Plot("lines", task, "Noise level In", "Accuracy (%)", lines), [])
        if not isinstance(panel, Missing):
            panels.append(panel)
            notes += [f"{task}: {note}" for note in shortfalls(evidence, table, column)]
    caption = (
        f"The tasks of {protocol.title(evidence.plan, table)} that were run. Solid lines are "
        f"adversarial noise, and dashed ones the control: random noise of the same size. {SPREAD}"
    )
    caption = " ".join([caption, *notes])
    return Chart(f"{table.name}_noise", "Accuracy against noise", caption, panels, per_row=2)


def _training(evidence: Evidence, table: Table) -> Chart:
    """On the column that most rows have, which is the average once all are run. A large target
    is scored less often, and then the average has no curve."""

    def fullness(column: Column) -> tuple[int, bool]:
        cells = cells_in(table, column)
        filled = sum(bool(measures.cell_accuracy(evidence, table, cell).n) for cell in cells)
        records = filter(None, map(evidence.record, cells[0].runs))
        return filled, len({len(record.history) for record in records if record.history}) < 2

    column = max(reversed(table.columns), key=fullness)
    curves, entries = learning_curves(evidence, table, column)
    last = [cell for cell in cells_in(table, column) if not cell.row.choice][-1]
    name = protocol.row_name(table, last.row)
    caption = (
        f"Target accuracy while the rows of {protocol.title(evidence.plan, table)} train, and "
        f"{name}'s loss terms, each averaged since the point before. {SPREAD}"
    )
    return Chart(
        f"{table.name}_training",
        "Training curves",
        " ".join([caption, *shortfalls(evidence, table, column)]),
        [curves, _losses(evidence, last, f"Losses of {name}")],
        per_row=2,
        entries=entries,
    )


def _losses(evidence: Evidence, cell: Cell, title: str) -> Panel:
    def loss(term: str, step: int) -> Measure:
        def measure(sample: Sample) -> float | str:
            steps = (point.step for point in sample.record.history)
            value = dict(zip(steps, sample.record.losses.get(term, []), strict=False)).get(step)
            return "not in use" if value is None else value

        return measure

    found, steps = evidence.aggregate(cell, measures.accuracy("last")), steps_of(evidence, cell)
    terms = distinct(term for sample in found.samples for term in sample.record.losses)
    lines = [
        series(term, ((step, evidence.aggregate(cell, loss(term, step))) for step in steps), colour)
        for colour, term in enumerate(terms)
    ]
    return or_missing(Plot("lines", title, "Step", "Loss", lines, whole_x=True), [found])


def _margins(evidence: Evidence, table: Table) -> Chart:
    """Of the last row's first finished run: other seeds find other pairs."""
    name, title = f"{table.name}_margins", "Margins and the most confused pairs"
    cell = cells_of(table, table.rows[-1])[0]
    samples = measures.cell_accuracy(evidence, table, cell).samples
    if not samples:
        return Chart(name, title, "", [])
    record = samples[0].record
    steps = (point.step for point in record.history)
    traces = {
        x: trace for x, trace in zip(steps, record.traces, strict=False) if trace.get("pairs")
    }
    if not traces:
        return Chart(name, title, "", [])
    classes = list(record.class_accuracy)
    counts, margins = [], []
    for colour, final in enumerate(traces[max(traces)]["pairs"]):
        label = " / ".join(classes[index] for index in final["classes"])
        seen = {
            step: pair
            for step, trace in traces.items()
            for pair in trace["pairs"]
            if pair["classes"] == final["classes"]
        }
        counts.append(Series(label, list(seen), [p["count"] for p in seen.values()], None, colour))
        margins.append(Series("", list(seen), [p["margin"] for p in seen.values()], None, colour))
    means = [trace["mean_margin"] for trace in traces.values()]
    margins.append(Series("mean of all pairs seen", list(traces), means, None, 8, dashed=True))
    task = protocol.column_name(evidence.plan, table, cell.column)
    caption = (
        f"{protocol.row_name(table, cell.row)} on {task}, seed {record.seed}: the pairs of classes "
        "that critical samples most often fell between, and their margins. A pair is drawn at the "
        "steps where it was among the most frequent."
    )
    panels: list[Panel] = [
        Plot("lines", "Most confused pairs", "Step", "Times critical", counts, whole_x=True),
        Plot("lines", "Their margins", "Step", "Margin", margins, whole_x=True),
    ]
    return Chart(name, title, caption, panels, per_row=2)
