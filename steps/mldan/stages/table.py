"""Stage `table`: one table as LaTeX and CSV, from whatever records there are."""

from dataclasses import replace

from mldan.plan.tables import Table
from mldan.report import latex
from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.protocol import protocol_of
from mldan.report.parts import Part
from mldan.report.tables.accuracy import accuracy_sheet
from mldan.report.tables.dataset_images import write_pictures
from mldan.report.tables.distance import distance_sheet
from mldan.report.tables.sheet import Sheet, cells_csv
from mldan.report.writer import PartWriter


def sheet_of(evidence: Evidence, table: Table) -> Sheet:
    sheet = (distance_sheet if table.spec.kind == "distance" else accuracy_sheet)(evidence, table)
    return replace(sheet, standing=protocol_of(evidence.plan).of([table]))


def write_table(evidence: Evidence, part: Part) -> None:
    folder, sheet = PartWriter(evidence, part), sheet_of(evidence, part.tables[0])
    tex, csv = part.files
    folder.write(
        tex, latex.render("table.tex.j2", sheet=sheet, protocol=protocol_of(evidence.plan))
    )
    folder.write(csv, cells_csv(sheet.entries))
    write_pictures(part.study, folder, sheet.pictures)
    folder.stamp()
