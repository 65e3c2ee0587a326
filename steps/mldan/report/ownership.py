"""Making sure that what a call replaces or deletes is what mldan wrote, and no file of a user's."""

from collections.abc import Iterable
from pathlib import Path

from mldan.console import some
from mldan.errors import UserError
from mldan.files import check_writable, write_if_changed
from mldan.plan.planner import Plan
from mldan.plan.study import Study
from mldan.report.parts import derived_parts, own_part, page_parts

MARK = ".mldan-report"
# How the tables of mldan 0.1 begin, which left no mark, and how summary.csv does.
SIGNATURE, SUMMARY_START = b"% Written by mldan.", b"dataset,task,method,seed,"


def refuse_others_files(plan: Plan) -> None:
    study, tables = plan.study, list(plan.tables.values())
    folder, summary = (
        study.report_dir / study.preset,
        study.results_dir / study.preset / "summary.csv",
    )
    for place in (folder, summary.parent, study.cache_dir):
        check_writable(place)
    if summary.exists() and not _begins(summary, SUMMARY_START):
        _refuse([summary], "results_dir")
    if (folder / MARK).exists() or any(_begins(t, SIGNATURE) for t in folder.glob("tables/*.tex")):
        return
    parts = [*(own_part(study, table) for table in tables), *derived_parts(study, tables)]
    names = [file for part in parts for file in (*part.files, f"figures/{part.name}.csv")]
    names += ["index.html", "claims.csv", "report.pdf", "references.bib"]
    for target, (*_, page) in page_parts(plan, plan.targets).items():
        names += [*page.files, f"{target}.pdf"]
    if taken := [folder / name for name in names if (folder / name).exists()]:
        _refuse(taken, "report_dir")


def claim(study: Study) -> None:
    text = "mldan replaces and deletes files in this folder. Keep your own elsewhere.\n"
    write_if_changed(study.report_dir / study.preset / MARK, text)


def _begins(path: Path, start: bytes) -> bool:
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf").startswith(start)


def _refuse(files: Iterable[Path], setting: str) -> None:
    raise UserError(
        f"mldan did not write {some(map(str, files))}, and would replace it. Move it away, or "
        f"choose another {setting}."
    )
