"""A page: one file that holds its own style, script, figures and run details."""

import base64
from typing import Any

from mldan.pages import page_template
from mldan.plan.runs import Run
from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.summary import command, variant
from mldan.report.document.contents import Document
from mldan.report.writer import PartWriter


def render_page(document: Document, evidence: Evidence, folder: PartWriter) -> str:
    def embedded(name: str) -> str | None:
        png = folder.read(name)
        return f"data:image/png;base64,{base64.b64encode(png).decode()}" if png else None

    entries = (entry for sheet in document.sheets for entry in sheet.entries)
    runs = dict.fromkeys(run for entry in entries for run in entry.runs)
    return page_template("mldan.report", "page.html.j2").render(
        document=document,
        embedded=embedded,
        has_pdf=(folder.root / document.files[0]).exists(),
        run_number={run: number for number, run in enumerate(runs)},
        details={
            "runs": [_details(evidence, run) for run in runs],
            # Hundreds of runs share a few dozen sets of settings.
            "settings": {run.settings_digest: run.settings.model_dump(mode="json") for run in runs},
        },
    )


def _details(evidence: Evidence, run: Run) -> dict[str, Any]:
    details = {
        "name": " ".join([str(run), *variant(evidence.plan, run)]),
        "command": command(evidence.plan, run),
        "settings": run.settings_digest,
    }
    if not (stored := evidence.stored(run)):
        return details | {"result": evidence.why_missing(run)}
    record = stored.record
    provenance = record.provenance.model_dump(mode="json")
    provenance |= provenance.pop("versions")
    provenance |= {f"{name} digest": digest for name, digest in record.digests if digest}
    provenance["record"] = stored.path.relative_to(evidence.results.root.parent).as_posix()
    if divergence := record.divergence:
        result = f"diverged at step {divergence.step}, in {divergence.term}"
    else:
        result = f"{record.accuracy:.2f}% at the last step"
    return details | {"result": result, "provenance": provenance}
