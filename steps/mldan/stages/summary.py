"""What a call says as it starts and as it ends, and `summary.csv`. No torch."""

from collections.abc import Iterable

from mldan.console import distinct
from mldan.datasets.manifest import digest_on_disk
from mldan.datasets.prepare import how_to_supply
from mldan.files import write_if_changed
from mldan.plan import catalogue
from mldan.plan.planner import evaluations_of, runs_of
from mldan.plan.runs import Run
from mldan.plan.settings import method_names, name_clashes
from mldan.plan.study import Study
from mldan.records.estimates import duration, seconds_to_train
from mldan.records.results import Results
from mldan.report.analysis.protocol import protocol_of, setup
from mldan.report.analysis.summary import summary_csv
from mldan.report.parts import own_part
from mldan.stages.call import Call

DEMO_NOTE = (
    "This is the demo: small made-up domains, which say nothing about the papers. Real numbers:\n"
    "  without a GPU     snakemake --cores 8 all_tables --config preset=frozen datasets=office31\n"
    "  the reproduction  snakemake --cores 8 all_tables --config preset=paper"
    "   (a GPU, and 10 GB of downloads)"
)


def opening(call: Call, gpu: bool) -> str:
    study, results = call.study, call.results
    pending = [run for run in call.runs if call.is_due(run) or results.is_pending(run)]
    fate = "to train" if study.train else "left missing (train=false)"
    if pending and study.train:
        fate += f" ({duration(seconds_to_train(study, pending, gpu), gpu)})"
    names = " with ".join(target.removeprefix("table:") for target in call.request.targets)
    lines = [
        f"Preset {study.preset}. {setup(call.runs)}"
        if call.runs and call.pages and not call.has_page
        else f"Preset {study.preset}: {protocol_of(call.plan).description}.",
        f"{names} needs {len(call.runs)} runs: {len(call.runs) - len(pending)} reused from "
        f"{results.root}, {len(pending)} {fate}.",
    ]
    return "\n".join(lines + of_other_code(results, pending) + method_warnings(call.runs))


def method_warnings(runs: Iterable[Run]) -> list[str]:
    faults = [*name_clashes().values(), *filter(None, (run.fault for run in runs))]
    return distinct(f"Warning: {fault}" for fault in faults)


def of_other_code(results: Results, runs: Iterable[Run]) -> list[str]:
    # Golden runs are of the built-in methods only.
    count = sum(results.made_by_other_code(run) for run in runs if run.method in method_names())
    advice = "`mldan verify` tells if its numbers differ; accept_code=true reuses them unchecked"
    return [f"{count} runs exist from other code: {advice}."] if count else []


def close(call: Call) -> str:
    """Write summary.csv. Say where the targets' tables are, and what they lack."""
    plan, study, results = call.plan, call.study, Results(call.study)
    write_if_changed(results.root / "summary.csv", summary_csv(plan))
    tables, folder = call.tables, study.report_dir / study.preset
    pages = [part for part in call.parts if part.rule == "report"]
    pages += [parts[-1] for parts in call.pages.values()]
    stamps = [own_part(study, table).stamp() for table in tables]
    filled, missing, diverged = map(sum, zip(*(stamp.cells for stamp in stamps), strict=True))
    lines = [
        f"\nTables, as LaTeX and CSV: {folder / 'tables'}",
        f"Cells: {filled} filled, {missing} missing, {diverged} diverged.",
        *(f"Read first: {folder / page.files[0]}" for page in pages),
        *distinct(
            hint for stamp in stamps + [page.stamp() for page in pages] for hint in stamp.hints
        ),
    ]
    lines += method_warnings(call.runs)
    if plan.preset.stand_ins:
        lines.append(DEMO_NOTE)
    pending = list(filter(results.is_pending, runs_of(tables, wanted=True)))
    untested = [e.run for e in evaluations_of(tables, wanted=True) if results.is_pending(e)]
    if pending or untested:
        how = "Leave out train=false" if not study.train else "Repeat the command"
        lines.append(
            f"{len(pending)} runs and {len(untested)} evaluations are not done. {how} to do them."
        )
    elif study.datasets and missing:
        lines.append("Leave out datasets= to fill the other benchmarks' cells.")
    for name in absent_datasets(study, pending + untested) if study.train else ():
        title = catalogue.dataset(study, name).title
        lines.append(f"Data of {title} is missing. Supply it with: {how_to_supply(study, name)}")
    return "\n".join(lines)


def absent_datasets(study: Study, runs: Iterable[Run]) -> list[str]:
    tasks = dict.fromkeys((run.dataset, run.domains) for run in runs)
    return distinct(name for name, domains in tasks if not digest_on_disk(study, name, domains))
