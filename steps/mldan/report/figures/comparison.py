"""Figures that compare all of a table's rows: their ranking, and what a selection rule costs."""

from dataclasses import replace

import pandas as pd

from mldan.console import distinct
from mldan.plan.study import Selection
from mldan.plan.tables import Cell, Table
from mldan.report.analysis import measures, protocol
from mldan.report.analysis.aggregate import Evidence, Measured
from mldan.report.analysis.selection import RULES
from mldan.report.analysis.verdicts import CONFIDENCE, estimate
from mldan.report.figures.chart import Chart, Plot, Series
from mldan.report.figures.primary import SPREAD, cells_in, or_missing, series, shortfalls
from mldan.report.tables.sheet import Entry

# How far apart two columns' points stand, where two rows' stand 1 apart.
STAGGER = 0.25


def ranking(evidence: Evidence, table: Table) -> Chart:
    names = [protocol.row_name(table, row) for row in table.rows]
    columns = [protocol.column_name(evidence.plan, table, column) for column in table.columns]
    found = [
        [measures.cell_accuracy(evidence, table, cell) for cell in cells_in(table, column)]
        for column in table.columns
    ]
    gains = [[(row.by_seed - rows[0].by_seed).dropna() for row in rows] for rows in found]
    means = pd.DataFrame([[gain.mean() for gain in column] for column in gains]).dropna(how="all")
    mean_gain = means.mean(skipna=False).sort_values(ascending=False, kind="stable")
    order = list(mean_gain.index)

    ranked = []
    for colour, (name, column) in enumerate(zip(columns, gains, strict=True)):
        shift = STAGGER * (colour - (len(columns) - 1) / 2)
        known = {
            x + shift: estimate(list(column[row]))
            for x, row in enumerate(order)
            if len(column[row])
        }
        halves = [each.interval[1] - each.mean if each.interval else 0 for each in known.values()]
        ranked.append(Series(name, list(known), [e.mean for e in known.values()], halves, colour))
    gain = f"Gain over {names[0]} (points)"
    by_rank = Plot("points", "Ranking", "", gain, ranked, [names[r] for r in order], zero_line=True)

    timed = [row for row in mean_gain.dropna().index if found[0][row].samples]
    seconds = [min(map(measures.seconds, found[0][row].samples)) for row in timed]
    points = Series("", seconds, list(mean_gain[timed]), names=[names[row] for row in timed])
    time = f"Seconds of the fastest run on {columns[0]}"
    by_time = Plot("points", "Accuracy against time", time, "Mean gain", [points], log_x=True)

    caption = (
        f"The rows of {protocol.title(evidence.plan, table)}, by their mean gain over its columns. "
        f"Error bars are the {CONFIDENCE:.0%} Student t interval of the gain over seeds."
    )
    notes = [note for column in table.columns for note in shortfalls(evidence, table, column)]
    everything = [row for rows in found for row in rows]
    panels = [or_missing(plot, everything) for plot in (by_rank, by_time)]
    return Chart(f"{table.name}_ranking", "Ranking", " ".join([caption, *notes]), panels, per_row=1)


def regret(evidence: Evidence, table: Table) -> Chart:
    rules = [name for name, rule in RULES.items() if not rule.uses_target_labels]
    lines, entries = [], []
    for colour, column in enumerate(table.columns):
        name, cells = protocol.column_name(evidence.plan, table, column), cells_in(table, column)
        oracle = _mean_of_rows(evidence, cells, "oracle")
        losses = [
            replace(
                oracle,
                by_seed=(oracle.by_seed - _mean_of_rows(evidence, cells, rule).by_seed).dropna(),
            )
            for rule in rules
        ]
        lines.append(series(name, enumerate(losses), colour))
        entries += [Entry((rule, name), loss, ()) for rule, loss in zip(rules, losses, strict=True)]
    plot = Plot("points", "Loss to the oracle", "", "Points", lines, list(rules), zero_line=True)
    caption = (
        "The accuracy that each label-free rule loses to the oracle's choice of a scored step, as "
        f"a mean over the rows of {protocol.title(evidence.plan, table)}. A seed counts once every "
        f"row has it. {SPREAD}"
    )
    panel = or_missing(plot, (entry.measured for entry in entries))
    return Chart(f"{table.name}_regret", "Selection rules", caption, [panel], 1, entries)


def _mean_of_rows(evidence: Evidence, cells: list[Cell], rule: Selection) -> Measured:
    rows = [evidence.aggregate(cell, measures.accuracy(rule)) for cell in cells]
    by_seed = pd.concat([row.by_seed for row in rows], axis=1).mean(axis=1, skipna=False)
    gaps = distinct(gap for row in rows for gap in row.gaps)
    return Measured(rows[0].seeds_planned, by_seed.dropna(), gaps=gaps)
