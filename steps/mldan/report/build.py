"""Write a study's tables and figures from whatever records it has. Nothing here trains."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.tables import Table
from mldan.report import latex
from mldan.report.accuracy_sheet import accuracy_sheet
from mldan.report.aggregate import OTHER_CODE, Evidence
from mldan.report.charts import Chart, Panel
from mldan.report.claims import load_claims
from mldan.report.csv_files import cells_csv
from mldan.report.distance_sheet import distance_sheet
from mldan.report.document import Document, compute_used, readings_and_errata
from mldan.report.figures import table_chart
from mldan.report.findings import claims_csv, judge
from mldan.report.folder import Folder, write_if_changed
from mldan.report.measures import cell_accuracy
from mldan.report.page import render_page
from mldan.report.pictures import write_pictures
from mldan.report.plots import derived_charts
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
    """With `page`, also index.html, report.pdf and claims.csv, and all that they show."""
    study = plan.study
    folder = Folder(study.report_dir / study.preset, study.cache_dir / "report" / study.preset)
    with locked(folder.stamps / "lock"):
        folder.remove_leftovers()
        evidence, protocol = Evidence(plan), protocol_of(plan)
        summary = _count(evidence, tables, folder.root)
        shown = _worth_showing(evidence, tables) if page else tables
        sheets = [SHEETS[t.spec.kind](evidence, t) for t in shown if t.spec.kind in SHEETS]
        charts = [table_chart(evidence, t) for t in shown if t.spec.kind not in SHEETS]
        write_if_changed(evidence.results.root / "summary.csv", summary_csv(evidence))
        for sheet in sheets:
            _write_sheet(folder, sheet, protocol)
            write_pictures(study, folder, sheet.pictures)
        for chart in derived_charts(evidence, shown) if page else ():
            if chart.is_empty:
                folder.remove([*chart.files, chart.numbers_file])
            else:
                charts.append(chart)
        for chart in charts:
            _write_chart(folder, chart, protocol)
        if page:
            findings = judge(evidence, load_claims())
            notes, compute = readings_and_errata(plan), compute_used(evidence, shown)
            document = Document(protocol, findings, sheets, charts, *notes, compute)
            summary.hints += _write_document(folder, document, evidence)
    return summary


def _worth_showing(evidence: Evidence, asked: list[Table]) -> list[Table]:
    """The paper's own tables come first."""

    def is_papers(table: Table) -> bool:
        return table.name.startswith(("table_", "figure_"))

    def has_record(table: Table) -> bool:
        if evaluations := evaluations_of([table]):
            return any(map(evidence.evaluation, evaluations))
        return any(map(evidence.stored, runs_of([table])))

    names = {table.name for table in asked}
    tables = evidence.plan.tables.values()
    shown = [
        table for table in tables if table.name in names or is_papers(table) or has_record(table)
    ]
    return sorted(shown, key=lambda table: not is_papers(table))


def _count(evidence: Evidence, tables: list[Table], folder: Path) -> Summary:
    cells = [cell_accuracy(evidence, table, cell) for table in tables for cell in table.cells]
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
    if chart.entries:
        folder.write(chart.numbers_file, cells_csv(chart.entries))
    else:
        folder.remove([chart.numbers_file])


def _draw(panels: list[Panel], per_row: int, stamp: str) -> tuple[bytes, bytes]:
    # Importing matplotlib takes longer than a whole build that has nothing to draw.
    from mldan.report.drawing import draw

    return draw(panels, per_row, stamp)


def _write_document(folder: Folder, document: Document, evidence: Evidence) -> list[str]:
    """Gives hints."""
    folder.write("claims.csv", claims_csv(document.findings, document.protocol.standing))
    hints = [
        f"Claim '{finding.claim.id}' of claims.yaml is not judged: {finding.mismatch}."
        for finding in document.findings
        if finding.mismatch
    ]
    source = latex.render("report.tex.j2", document=document)
    included = [chart.files[1] for chart in document.charts]
    included += [picture.file for sheet in document.sheets for picture in sheet.pictures]
    inputs = [source.encode(), *(folder.read(name) or b"" for name in included)]
    log = folder.stamps / "pdflatex.log"
    try:
        folder.make(["report.pdf"], inputs, lambda: [latex.compile_pdf(source, folder.root, log)])
    except latex.LatexError as error:
        hints.append(str(error))
    folder.write("index.html", render_page(document, evidence, folder))
    return hints
