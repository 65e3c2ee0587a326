"""What the workflow says as it starts, while it runs and when it ends."""

import threading
import time

from mldan.console import progress
from mldan.data.prepare import how_to_supply
from mldan.plan import catalogue
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.tables import Table
from mldan.report.build import build
from mldan.store.manifest import digest_on_disk
from mldan.store.results import Results

WITH_A_PAGE = {"all_tables", "ila_da", "extended"}
DEMO_NOTE = (
    "This is the demo: small made-up domains, which say nothing about the papers. Real numbers:\n"
    "  without a GPU     snakemake --cores 8 all_tables --config preset=frozen datasets=office31\n"
    "  the reproduction  snakemake --cores 8 all_tables --config preset=paper"
    "   (a GPU, and 10 GB of downloads)"
)


def tables_of(plan: Plan, targets: list[str]) -> list[Table]:
    return list({t.name: t for target in targets for t in plan.targets[target]}.values())


def opening(plan: Plan, targets: list[str]) -> str:
    results, runs = Results(plan.study), runs_of(tables_of(plan, targets))
    to_do = sum(map(results.is_pending, runs))
    fate = "to train" if plan.study.train else "left missing (train=false)"
    lines = [
        f"Preset {plan.study.preset}: {plan.preset.description}.",
        f"{len(runs)} runs: {len(runs) - to_do} reused from {results.root}, {to_do} {fate}.",
    ]
    if stale := sum(map(results.made_by_other_code, runs)):
        lines.append(f"{stale} of them exist from other code: accept_code=true would reuse them.")
    return "\n".join([*lines, DEMO_NOTE] if plan.preset.stand_ins else lines)


def show_progress(plan: Plan, targets: list[str]) -> None:
    """One bar over all jobs, kept up by counting their records."""
    runs = list(filter(Results(plan.study).is_pending, runs_of(tables_of(plan, targets))))

    def watch() -> None:
        with progress("All runs", len(runs), "run") as bar:
            while bar.n < len(runs):
                time.sleep(3)
                bar.update(len(runs) - sum(map(Results(plan.study).is_pending, runs)) - bar.n)

    if runs and plan.study.train:
        threading.Thread(target=watch, daemon=True).start()


def render(plan: Plan, targets: list[str]) -> str:
    """Write the targets' tables from whatever is finished. Say where they are and what lacks."""
    study, tables = plan.study, tables_of(plan, targets)
    summary = build(plan, tables, page=bool(WITH_A_PAGE.intersection(targets)))
    lines = [
        "",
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
    untested = sum(map(results.is_pending, evaluations_of(tables)))
    if pending or untested:
        how = "Leave out train=false" if not study.train else "Repeat the command"
        lines.append(
            f"{len(pending)} runs and {untested} evaluations are not done. {how} to do them."
        )
    elif study.datasets:
        lines.append("Leave out datasets= to fill the other benchmarks' cells.")
    absent = (r.dataset for r in pending if not digest_on_disk(study, r.dataset, r.domains))
    for name in dict.fromkeys(absent):
        title = catalogue.dataset(study, name).title
        lines.append(f"{title} is missing. Supply it with: {how_to_supply(study, name)}")
    return "\n".join(lines)
