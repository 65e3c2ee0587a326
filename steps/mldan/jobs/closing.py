"""Writing a target's tables, and the summary that a call ends with."""

from mldan.data.prepare import how_to_supply
from mldan.jobs.opening import DEMO_NOTE, tables_of
from mldan.plan import catalogue
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.report.build import build
from mldan.store.manifest import digest_on_disk
from mldan.store.results import Results

WITH_A_PAGE = {"all_tables", "ila_da", "extended"}


def render(plan: Plan, targets: list[str]) -> str:
    """Write the targets' tables from whatever is finished. Say where they are and what lacks."""
    study, tables = plan.study, tables_of(plan, targets)
    summary = build(plan, tables, page=bool(WITH_A_PAGE.intersection(targets)))
    lines = [
        f"Tables, as LaTeX and CSV: {summary.folder / 'tables'}",
        f"Cells: {summary.filled} filled, {summary.missing} missing, {summary.diverged} diverged.",
    ]
    if (summary.folder / "index.html").exists():
        lines.append(f"Read first: {summary.folder / 'index.html'}")
    lines += summary.hints
    if plan.preset.stand_ins:
        lines.append(DEMO_NOTE)
    results = Results(study)
    pending = list(filter(results.is_pending, runs_of(tables)))
    untested = [e.run for e in evaluations_of(tables) if results.is_pending(e)]
    if pending or untested:
        how = "Leave out train=false" if not study.train else "Repeat the command"
        lines.append(
            f"{len(pending)} runs and {len(untested)} evaluations are not done. {how} to do them."
        )
    elif study.datasets:
        lines.append("Leave out datasets= to fill the other benchmarks' cells.")
    absent = (
        r.dataset for r in pending + untested if not digest_on_disk(study, r.dataset, r.domains)
    )
    for name in dict.fromkeys(absent if study.train else ()):
        title = catalogue.dataset(study, name).title
        lines.append(f"Data of {title} is missing. Supply it with: {how_to_supply(study, name)}")
    return "\n".join(lines)
