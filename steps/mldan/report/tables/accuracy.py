"""Tables of accuracy, on clean images or under noise."""

from collections import Counter
from itertools import cycle

from mldan.console import counted, distinct
from mldan.plan.planner import runs_of
from mldan.plan.runs import Run
from mldan.plan.tables import Cell, Row, RowSpec, SweptRow, Table
from mldan.report.analysis import measures, protocol
from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.published import published
from mldan.report.analysis.selection import RULES
from mldan.report.latex import escape
from mldan.report.tables.sheet import Entry, Line, Sheet, embolden_best

_SCALING = {
    "rows": "the noise is scaled row by row, to length In for each row of 224 pixel values",
    "image": "the noise of a whole image has length In",
}


def accuracy_sheet(evidence: Evidence, table: Table) -> Sheet:
    plan, noisy = evidence.plan, table.spec.kind == "noise"
    lines = [_line(evidence, table, row) for row in table.rows]
    for level in {row.noise_level for row in table.rows}:
        pairs = zip(table.rows, lines, strict=True)
        rivals = [line.entries for row, line in pairs if row.noise_level == level]
        for column in zip(*rivals, strict=True):
            embolden_best(list(column))
    _note_causes(table, lines)
    columns = [protocol.column_name(plan, table, column) for column in table.columns]
    caption = protocol.caption(plan, table)
    remarks = [f"{protocol.metrics(plan, table).capitalize()} at {_steps(table)}.", spread(lines)]
    remarks += [*_choices(evidence, table), protocol.setup(runs_of([table]))]
    if noisy:
        caption += f" {_noise_conditions(evidence, lines)}"
        remarks += _random_noise_control(evidence, table)
    if _shows_mean_per_class(evidence, table):
        columns.append("Avg per class")
        remarks.append("Avg per class weighs all classes equally, as the authors' other code does.")
        for row, line in zip(table.rows, lines, strict=True):
            cell = cells_of(table, row)[-1]
            per_class = evidence.aggregate(cell, measures.mean_per_class)
            line.entries.append(Entry((row.label, "avg per class"), per_class, cell.runs))
    if table.spec.timed:
        columns.append("Run time (s)")
        for row, line in zip(table.rows, lines, strict=True):
            cell = cells_of(table, row)[0]
            time = evidence.aggregate(cell, measures.seconds)
            line.entries.append(Entry((row.label, "seconds"), time, cell.runs))
    title = protocol.title(plan, table)
    return Sheet(table.name, title, caption, table.spec.row_header, columns, lines, remarks)


def _note_causes(table: Table, lines: list[Line]) -> None:
    for row, line in zip(table.rows, lines, strict=True):
        for entry, first in zip(line.entries, lines[0].entries, strict=True):
            cause = table.spec.below_first.get(row.label)
            if cause and entry.mean and first.mean and float(entry.mean) < float(first.mean):
                entry.measured.caveats.append(f"below {lines[0].name}: {cause}")


def _shows_mean_per_class(evidence: Evidence, table: Table) -> bool:
    """ML-DAN's paper does not say which mean it reports. Only the last step's is recorded."""
    plan, spec = evidence.plan, table.spec
    compared = (spec.published or "").startswith("ML-DAN/") and not plan.preset.stand_ins
    overall = protocol.metrics(plan, table) == "overall accuracy"
    last = table.columns[-1].selection == "last"
    return compared and overall and last and spec.average and spec.kind == "accuracy"


def cells_of(table: Table, row: Row) -> list[Cell]:
    return [cell for cell in table.cells if cell.row is row]


def spread(lines: list[Line]) -> str:
    seeds = max(entry.measured.seeds_planned for line in lines for entry in line.entries)
    if seeds == 1:
        return "One seed, so no spread is known; the best is bold."
    over = f"{seeds} seeds" if seeds else "seeds"
    return f"Mean ± sample standard deviation over {over}; the best is bold."


def _line(evidence: Evidence, table: Table, row: Row) -> Line:
    plan, level = evidence.plan, row.noise_level
    entries = [
        Entry(
            (row.label, protocol.column_key(plan, table, cell.column)),
            measures.cell_accuracy(evidence, table, cell),
            cell.runs,
            published=published(plan, table, row.label, cell.column.label),
            oracle=_chosen_with_labels(cell),
        )
        for cell in cells_of(table, row)
    ]
    name = protocol.row_name(table, row)
    if level is None:
        return Line(name, entries, _latex(row.spec))
    return Line(f"{name}, In = {level:g}", entries, starts_group=level == plan.noise.levels[0])


def _chosen_with_labels(cell: Cell) -> str | None:
    if cell.row.noise_level is None and RULES[cell.column.selection].uses_target_labels:
        return "step"
    return "value" if cell.row.choice == "oracle" else None


def _latex(row: RowSpec) -> str | None:
    if isinstance(row, SweptRow) and row.of.latex:
        return row.of.latex + escape(row.label.removeprefix(row.of.label))
    return row.latex


def _choices(evidence: Evidence, table: Table) -> list[str]:
    """How often each choosing row took each value."""
    remarks = []
    for row in table.rows:
        if not (isinstance(spec := row.spec, SweptRow) and spec.choice):
            continue
        taken: dict[tuple[Run, str], str] = {}
        for cell in cells_of(table, row):
            # Each task and seed has its candidates' runs in their order.
            value = dict(zip(cell.runs, cycle(spec.candidates)))
            for sample in measures.cell_accuracy(evidence, table, cell).samples:
                label = value[sample.run].label.removeprefix(f"{spec.of.label}, ")
                taken[sample.run, cell.column.selection] = label
        counts = Counter(taken.values()).most_common()
        if took := ", ".join(f"{label} ({count})" for label, count in counts):
            remarks.append(f"{row.label}: {took}.")
    return ["A sweep's value is chosen for each task and seed.", *remarks] if remarks else []


def _steps(table: Table) -> str:
    if table.spec.kind == "noise":
        return RULES["last"].description
    rules = {column.selection: column.label for column in table.columns}
    if len(rules) == 1:
        return RULES[table.columns[0].selection].description
    named = "; ".join(f"{label}: {RULES[rule].description}" for rule, label in rules.items())
    return f"the step that each column's rule selects. {named}"


def _noise_conditions(evidence: Evidence, lines: list[Line]) -> str:
    noise = evidence.plan.noise
    samples = [s for line in lines for entry in line.entries for s in entry.measured.samples]
    if counts := sorted({measures.noise_of(sample).images for sample in samples}):
        fewest = f"{counts[0]:,} to " if counts[1:] else ""
        images = f"{fewest}{counted(counts[-1], 'image')}"
    else:
        images = f"up to {counted(noise.images, 'image')}" if noise.images else "every image"
    return f"Scored on {images} of each target; {_SCALING[noise.scaling]}."


def _random_noise_control(evidence: Evidence, table: Table) -> list[str]:
    """At the strongest level, on the average or else on the first column that is filled."""
    level = max(evidence.plan.noise.levels)
    rows = [row for row in table.rows if row.noise_level == level]
    for index in (-1, *range(len(table.columns))):
        found = []
        for row in rows:
            cell = cells_of(table, row)[index]
            random = evidence.aggregate(cell, measures.under_noise(level, random=True))
            if random.mean is not None:
                found.append(f"{protocol.row_name(table, row)} {random.mean:.1f}")
        if found and level:
            column = protocol.column_name(evidence.plan, table, table.columns[index])
            control = f"Control, random noise of the same size (In = {level:g}, {column})"
            return [f"{control}: {', '.join(distinct(found))}."]
    return []
