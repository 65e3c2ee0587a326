"""Stages `report` and `page`: a page, a PDF and a bibliography gather the tables and figures."""

from dataclasses import replace

from mldan.plan.planner import Plan, runs_of
from mldan.report import latex
from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.claims import Claim, load_claims
from mldan.report.analysis.findings import claims_csv, judge
from mldan.report.analysis.protocol import protocol_of, setup
from mldan.report.document.bibliography import bibliography
from mldan.report.document.contents import Document, compute_used, readings_and_errata
from mldan.report.document.page import render_page
from mldan.report.parts import Part, derived_parts
from mldan.report.writer import PartWriter
from mldan.stages.figure import chart_of, write_figure
from mldan.stages.table import sheet_of, write_table


def write_report(evidence: Evidence, parts: list[Part]) -> None:
    """The papers' page. `parts` ends with its own."""
    plan, folder = evidence.plan, PartWriter(evidence, parts[-1])
    readings, errata = readings_and_errata(plan)
    document = replace(
        _document(evidence, parts, load_claims()),
        title="ML-DAN and ILA-DA, measured",
        preamble=protocol_of(plan).long,
        files=("report.pdf", "references.bib"),
        readings=readings,
        errata=errata,
    )
    # Figures of records that are gone.
    for stale in derived_parts(plan.study, [t for t in plan.tables.values() if not t.spec.pages]):
        if stale.name not in {each.name for each in parts}:
            for name in (*stale.files, f"figures/{stale.name}.csv"):
                (folder.root / name).unlink(missing_ok=True)
    folder.write("claims.csv", claims_csv(document.findings, document.protocol.standing))
    _write(document, evidence, parts[-1], folder)


def write_page(evidence: Evidence, parts: list[Part]) -> None:
    """A target's own page, with the claims that are about its tables alone."""
    part = parts[-1]
    names = {table.name for table in part.tables}
    document = _document(evidence, parts, [c for c in load_claims() if names >= set(c.tables)])
    folder = PartWriter(evidence, part)
    folder.write(part.files[1], latex.render("report.tex.j2", document=document))
    _write(document, evidence, part, folder)


def _document(evidence: Evidence, parts: list[Part], claims: list[Claim]) -> Document:
    part, protocol = parts[-1], protocol_of(evidence.plan)
    figures = [(each, chart_of(evidence, each)) for each in parts if each.rule == "figure"]
    return Document(
        title=part.name,
        preamble=f"{setup(runs_of(part.tables))} {protocol.of(part.tables)}",
        files=(f"{part.name}.pdf", f"{part.name}.bib"),
        protocol=protocol,
        findings=judge(evidence, claims),
        sheets=[sheet_of(evidence, each.tables[0]) for each in parts if each.rule == "table"],
        charts=[chart for each, chart in figures if not (each.derived and chart.is_empty)],
        compute=compute_used(evidence, part.tables),
    )


def _write(document: Document, evidence: Evidence, part: Part, folder: PartWriter) -> None:
    pdf, bib = document.files
    folder.write(bib, bibliography(evidence.plan.study, runs_of(part.tables)))
    folder.hints += [
        f"Claim '{finding.claim.id}' of claims.yaml is not judged: {finding.mismatch}."
        for finding in document.findings
        if finding.mismatch
    ]
    source = latex.render("report.tex.j2", document=document)
    log = part.stamp_path.with_name("pdflatex.log" if part.rule == "report" else f"{pdf}.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.write(pdf, latex.compile_pdf(source, folder.root, log))
    except latex.LatexError as error:
        (folder.root / pdf).unlink(missing_ok=True)
        folder.hints.append(f"No {pdf}, as {error}")
    folder.write(part.files[0], render_page(document, evidence, folder))
    folder.stamp()


def write_outdated(plan: Plan, parts: list[Part]) -> None:
    """The last three stages in this process, for a call in which a job has failed."""
    evidence = Evidence(plan)
    for part in parts:
        if part.is_current(evidence.results):
            continue
        if part.rule in ("report", "page"):
            (write_report if part.rule == "report" else write_page)(evidence, parts)
        else:
            (write_table if part.rule == "table" else write_figure)(evidence, part)
