"""Stage `figure`: one figure as PNG and PDF, with its numbers as CSV if it has any."""

from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.protocol import protocol_of
from mldan.report.figures.chart import Chart, Missing
from mldan.report.figures.derived import derived_chart
from mldan.report.figures.primary import table_chart
from mldan.report.parts import Part
from mldan.report.tables.sheet import cells_csv
from mldan.report.writer import PartWriter


def chart_of(evidence: Evidence, part: Part) -> Chart:
    if part.derived:
        return derived_chart(evidence, part.derived, part.tables)
    return table_chart(evidence, part.tables[0])


def write_figure(evidence: Evidence, part: Part) -> None:
    from mldan.report.figures.drawing import draw  # The page needs charts, but not matplotlib.

    folder, chart = PartWriter(evidence, part), chart_of(evidence, part)
    panels = chart.panels or [Missing(chart.title, "no run gives anything to draw")]
    drawn = draw(panels, chart.per_row, protocol_of(evidence.plan).short)
    for name, content in zip(part.files, drawn, strict=True):
        folder.write(name, content)
    if chart.csv or chart.entries:
        folder.write(chart.numbers_file, chart.csv or cells_csv(chart.entries))
    else:
        (folder.root / chart.numbers_file).unlink(missing_ok=True)
    folder.stamp()
