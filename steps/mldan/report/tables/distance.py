"""Table 9: an anchor, its farthest positive and its nearest negative, with their pictures."""

from dataclasses import replace

from mldan.plan.planner import runs_of
from mldan.plan.tables import Cell, Table
from mldan.report.analysis import protocol
from mldan.report.analysis.aggregate import Evidence, Measure
from mldan.report.analysis.measures import distance_of
from mldan.report.tables.accuracy import spread
from mldan.report.tables.sheet import Entry, Line, Picture, Sheet, embolden_best

_OF_THE_ANCHOR: dict[str, Measure] = {
    "farthest positive": lambda sample: distance_of(sample).farthest_positive.distance,
    "nearest negative": lambda sample: distance_of(sample).nearest_negative.distance,
}
_OF_ALL_ANCHORS: dict[str, Measure] = {
    "mean farthest positive": lambda sample: distance_of(sample).mean_farthest_positive,
    "mean nearest negative": lambda sample: distance_of(sample).mean_nearest_negative,
}


def distance_sheet(evidence: Evidence, table: Table) -> Sheet:
    lines = []
    for column in table.columns:
        group = [_line(evidence, table, cell) for cell in table.cells if cell.column is column]
        group[0].starts_group = True
        embolden_best([line.entries[-2] for line in group], lowest=True)
        embolden_best([line.entries[-1] for line in group])
        lines += group
    first = protocol.row_name(table, table.rows[0])
    remarks = [
        "Distances are between the feature extractor's outputs. The pair of classes is "
        f"{first}'s most frequent mistake on the target (true class, predicted class), and the "
        "anchor is the first such image in the order of content hashes. A positive has the "
        "anchor's class, and a negative any other. The pictures are the first seed's. The means "
        "take every image of the anchor's class as an anchor, and each seed has its own pair. "
        "One mislabelled image in the dataset can be every anchor's farthest positive.",
        spread(lines),
        protocol.setup(runs_of([table])),
    ]
    columns = [name.capitalize() for name in ("anchor", *_OF_THE_ANCHOR, *_OF_ALL_ANCHORS)]
    caption = protocol.caption(evidence.plan, table)
    header = f"Task, {table.spec.row_header.lower()}"
    title = protocol.title(evidence.plan, table)
    return Sheet(table.name, title, caption, header, columns, lines, remarks)


def _line(evidence: Evidence, table: Table, cell: Cell) -> Line:
    def entry(of: Cell, name: str, measure: Measure) -> Entry:
        key = (cell.row.label, f"{cell.column.label} {name}")
        return Entry(key, evidence.aggregate(of, measure), of.runs, decimals=3)

    first_seed = replace(cell, runs=cell.runs[:1], evaluations=cell.evaluations[:1])
    positive, negative = (entry(first_seed, *item) for item in _OF_THE_ANCHOR.items())
    anchor = replace(positive, key=None)
    for sample in positive.measured.samples:
        found, run = distance_of(sample), sample.run
        target = (run.dataset, run.target, sample.record.digests.data)
        anchor.picture = Picture(*target, found.anchor, found.label)
        for shown, other in (positive, found.farthest_positive), (negative, found.nearest_negative):
            shown.picture = Picture(*target, other.index, other.label)
    means = [entry(cell, *item) for item in _OF_ALL_ANCHORS.items()]
    task = protocol.column_name(evidence.plan, table, cell.column)
    name = f"{task}, {protocol.row_name(table, cell.row)}"
    return Line(name, [anchor, positive, negative, *means])
