"""Write a study's tables and figures from whatever records it has. Nothing here trains."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from mldan.plan.planner import Plan, runs_of
from mldan.plan.tables import Table
from mldan.report import latex
from mldan.report.accuracy_sheet import accuracy_sheet
from mldan.report.aggregate import OTHER_CODE, Evidence
from mldan.report.charts import Chart, Panel
from mldan.report.csv_files import cells_csv
from mldan.report.distance_sheet import distance_sheet
from mldan.report.figures import table_chart
from mldan.report.folder import Folder, write_if_changed
from mldan.report.measures import cell_accuracy
from mldan.report.pictures import write_pictures
from mldan.report.protocol import Protocol, protocol_of
from mldan.report.runs import summary_csv
from mldan.report.sheet import Sheet
from mldan.store.files import locked

SHEETS = {"accuracy": accuracy_sheet, "noise": accuracy_sheet, "distance": distance_sheet}


@dataclass
class Summary:
    """Counts are of the tables that were asked for. Each cell is in exactly one of the three."""

    folder: Path
    filled: int = 0
    missing: int = 0
    diverged: int = 0
    # How many run records those tables read.
    runs: int = 0
    hints: list[str] = field(default_factory=list)


def build(plan: Plan, tables: list[Table], page: bool) -> Summary:
    study = plan.study
    folder = Folder(study.report_dir / study.preset, study.cache_dir / "report" / study.preset)
    with locked(folder.stamps / "lock"):
        folder.remove_leftovers()
        evidence, protocol = Evidence(plan), protocol_of(plan)
        summary = _count(evidence, tables, folder.root)
        sheets = [SHEETS[t.spec.kind](evidence, t) for t in tables if t.spec.kind in SHEETS]
        charts = [table_chart(evidence, t) for t in tables if t.spec.kind not in SHEETS]
        write_if_changed(evidence.results.root / "summary.csv", summary_csv(evidence))
        for sheet in sheets:
            _write_sheet(folder, sheet, protocol)
            write_pictures(study, folder, sheet.pictures)
        for chart in charts:
            _write_chart(folder, chart, protocol)
    return summary


def _count(evidence: Evidence, tables: list[Table], folder: Path) -> Summary:
    cells = [cell_accuracy(evidence, cell) for table in tables for cell in table.cells]
    summary = Summary(folder, runs=sum(bool(evidence.stored(run)) for run in runs_of(tables)))
    summary.diverged = sum(bool(cell.seeds_diverged) for cell in cells)
    summary.filled = sum(bool(cell.n) and not cell.seeds_diverged for cell in cells)
    summary.missing = len(cells) - summary.filled - summary.diverged
    if any(OTHER_CODE in cell.gaps for cell in cells):
        summary.hints.append("Some records are of other code: --config accept_code=true uses them.")
    return summary


def _write_sheet(folder: Folder, sheet: Sheet, protocol: Protocol) -> None:
    text = latex.render("table.tex.j2", sheet=sheet, protocol=protocol)
    folder.write(f"tables/{sheet.name}.tex", text)
    folder.write(f"tables/{sheet.name}.csv", cells_csv(sheet.entries))


def _write_chart(folder: Folder, chart: Chart, protocol: Protocol) -> None:
    arguments = (chart.panels, chart.per_row, protocol.short)
    inputs = [repr(arguments).encode(), Path(__file__).with_name("drawing.py").read_bytes()]
    folder.make(chart.files, inputs, partial(_draw, *arguments))
    numbers = f"figures/{chart.name}.csv"
    if chart.entries:
        folder.write(numbers, cells_csv(chart.entries))
    else:
        folder.remove([numbers])


def _draw(panels: list[Panel], per_row: int, stamp: str) -> tuple[bytes, bytes]:
    # Importing matplotlib takes longer than a whole build that has nothing to draw.
    from mldan.report.drawing import draw

    return draw(panels, per_row, stamp)
