"""What a call says before any work: how much there is, and how long it should take."""

from mldan.jobs.estimates import duration, seconds_to_train
from mldan.plan.planner import Plan, runs_of
from mldan.plan.tables import Table
from mldan.store.results import Results

DEMO_NOTE = (
    "This is the demo: small made-up domains, which say nothing about the papers. Real numbers:\n"
    "  without a GPU     snakemake --cores 8 all_tables --config preset=frozen datasets=office31\n"
    "  the reproduction  snakemake --cores 8 all_tables --config preset=paper"
    "   (a GPU, and 10 GB of downloads)"
)


def tables_of(plan: Plan, targets: list[str]) -> list[Table]:
    return list({t.name: t for target in targets for t in plan.targets[target]}.values())


def workload(plan: Plan, target: str, gpu: bool) -> str:
    study, results, runs = plan.study, Results(plan.study), runs_of(plan.targets[target])
    pending = list(filter(results.is_pending, runs))
    fate = "to train" if study.train else "left missing (train=false)"
    if pending and study.train:
        fate += f" ({duration(seconds_to_train(study, pending, gpu), gpu)})"
    text = (
        f"{target} needs {len(runs)} runs: {len(runs) - len(pending)} reused from "
        f"{results.root}, {len(pending)} {fate}."
    )
    if stale := sum(map(results.made_by_other_code, pending)):
        text += f"\n{stale} of them exist from other code: accept_code=true would reuse them."
    return text
