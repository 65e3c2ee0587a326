"""Stage `report`: the claims, the page and the PDF, which gather the tables and figures."""

from mldan.plan.planner import Plan
from mldan.report import latex
from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.claims import load_claims
from mldan.report.analysis.findings import claims_csv, judge
from mldan.report.analysis.protocol import protocol_of
from mldan.report.document.contents import Document, compute_used, readings_and_errata
from mldan.report.document.page import render_page
from mldan.report.parts import Part, derived_parts
from mldan.report.writer import PartWriter
from mldan.stages.figure import chart_of, write_figure
from mldan.stages.table import sheet_of, write_table


def write_report(evidence: Evidence, parts: list[Part]) -> None:
    """`parts` ends with the report's own."""
    plan, part = evidence.plan, parts[-1]
    sheets = [sheet_of(evidence, each.tables[0]) for each in parts if each.rule == "table"]
    figures = [(each, chart_of(evidence, each)) for each in parts if each.rule == "figure"]
    charts = [chart for each, chart in figures if not (each.derived and chart.is_empty)]
    findings, protocol = judge(evidence, load_claims()), protocol_of(plan)
    notes, compute = readings_and_errata(plan), compute_used(evidence, part.tables)
    document = Document(protocol, findings, sheets, charts, *notes, compute)

    folder = PartWriter(evidence, part)
    # Figures of records that are gone.
    for stale in derived_parts(plan.study, list(plan.tables.values())):
        if stale.name not in {each.name for each in parts}:
            for name in (*stale.files, f"figures/{stale.name}.csv"):
                (folder.root / name).unlink(missing_ok=True)
    folder.write("claims.csv", claims_csv(findings, protocol.standing))
    folder.hints += [
        f"Claim '{finding.claim.id}' of claims.yaml is not judged: {finding.mismatch}."
        for finding in findings
        if finding.mismatch
    ]
    source = latex.render("report.tex.j2", document=document)
    log = part.stamp_path.with_name("pdflatex.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.write("report.pdf", latex.compile_pdf(source, folder.root, log))
    except latex.LatexError as error:
        (folder.root / "report.pdf").unlink(missing_ok=True)
        folder.hints.append(str(error))
    folder.write("index.html", render_page(document, evidence, folder))
    folder.stamp()


def write_outdated(plan: Plan, parts: list[Part]) -> None:
    """The last three stages in this process, for a call in which a job has failed."""
    evidence = Evidence(plan)
    for part in parts:
        if part.is_current(evidence.results):
            continue
        if part.rule == "report":
            write_report(evidence, parts)
        else:
            (write_table if part.rule == "table" else write_figure)(evidence, part)
