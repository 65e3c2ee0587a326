"""One call of Snakemake: what was asked for, and its runs and evaluations as named jobs. No torch.

A job's name depends on the plan alone, never on what is finished, so that a cluster's node finds
the same job. It changes with the settings and the code, so that a job which waited in a queue
during an edit refuses to start.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

from mldan.console import distinct
from mldan.errors import UserError
from mldan.plan import code
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.runs import Evaluation, Run
from mldan.plan.settings import method_names
from mldan.plan.strict import Strict, unknown
from mldan.plan.study import Study
from mldan.plan.tables import WITH_THE_PAPERS_PAGE
from mldan.records.results import Results
from mldan.report.parts import Part, derived_parts, own_part, page_parts, report_parts

# In the order of the chain: doing one again means doing the later ones again.
COMPUTING_RULES = (
    *("dataset", "pretrained_weights", "decode", "check_pretraining", "features"),
    *("train", "evaluate"),
)
# The seeds of a long run share this many jobs, since Snakemake plans each job slowly.
JOBS_FOR_ALL_SEEDS = 3


class Request(Strict):
    """All that a job is told. Editing config.yaml does not change a call that is under way."""

    study: Study
    # Snakemake's targets, and `table:NAME` for each table whose file was asked for.
    targets: tuple[str, ...] = ()
    # The rules whose finished work is to be done again.
    again: tuple[str, ...] = ()


class Call:
    def __init__(self, request: Request, plan: Plan | None = None) -> None:
        self.request, self.study, self.plan = request, request.study, plan or Plan(request.study)
        self.results = Results(self.study)
        self.tables = self.plan.tables_of(request.targets)
        self.runs = runs_of(self.tables, wanted=True)
        self.evaluations = evaluations_of(self.tables, wanted=True)
        self.has_page = bool(WITH_THE_PAPERS_PAGE.intersection(request.targets))
        self.pages = page_parts(self.plan, request.targets)

    @classmethod
    def typed(cls, plan: Plan, targets: Collection[str], forced: Collection[str]) -> "Call":
        """From the rules and files that follow `snakemake`, and the rules that it must rerun."""
        names = [name for target in sorted(targets) for name in _targets_behind(plan, target)]
        again = tuple(dropwhile(lambda rule: rule not in forced, COMPUTING_RULES))
        wanted = tuple(distinct(names)) if targets else ("all_tables",)
        return cls(Request(study=plan.study, targets=wanted, again=again), plan)

    @cached_property
    def training(self) -> dict[str, list[Run]]:
        jobs = {}
        for together in _sharing_a_process(self.runs, self.plan.seeds):
            most = self.plan.preset.runs_per_job if together[0].settings.frozen else len(together)
            count = math.ceil(len(together) / most)
            # Dealt out in turn, so that slow methods spread evenly.
            for runs in (together[first::count] for first in range(count)):
                jobs[_name(runs)] = runs
        return jobs

    @cached_property
    def evaluating(self) -> dict[str, list[Evaluation]]:
        return {
            _name([e.run for e in each], each): each
            for each in _sharing_a_process(self.evaluations, self.plan.seeds)
        }

    @cached_property
    def checking(self) -> dict[str, Run]:
        """Each pretraining check looks at one source: the first by name."""
        runs = sorted((run for run in self.runs if run.pretrained), key=lambda run: run.sources[0])
        return {check_path(self.study, run).stem: run for run in reversed(runs)}

    @cached_property
    def extracting(self) -> dict[str, list[Run]]:
        """The frozen runs, by the features that they share."""
        groups: dict[tuple[object, ...], list[Run]] = {}
        for run in filter(lambda run: run.settings.frozen, self.runs):
            s = run.settings
            key = (run.dataset, s.backbone, run.pretrained, s.resize, s.crop, s.precision)
            groups.setdefault(key, []).append(run)
        made_by = code.digest(code.LOADER)
        return {
            f"{key[0]}.{key[1]}.{code.short_hash([key, domains_of(runs), made_by])}": runs
            for key, runs in groups.items()
        }

    @cached_property
    def job_of(self) -> dict[Run | Evaluation, str]:
        jobs: list[Mapping[str, Sequence[Run | Evaluation]]] = [self.training, self.evaluating]
        return {each: name for named in jobs for name, work in named.items() for each in work}

    @cached_property
    def parts(self) -> list[Part]:
        coming = self.job_of if self.study.train else {}
        return report_parts(self.plan, self.tables, self.has_page, coming)

    def part(self, rule: str, name: str) -> Part:
        own = [own_part(self.study, table) for table in self.plan.tables.values()]
        # A derived figure may be asked for by its file, without the page.
        found = {
            p.name: p for p in (*own, *derived_parts(self.study, self.tables)) if p.rule == rule
        }
        if self.has_page and name not in self.plan.tables:
            found |= {part.name: part for part in self.parts if part.rule == rule}
        if name not in found:
            raise UserError(unknown(rule, name, found))
        return found[name]

    def is_due(self, work: Run | Evaluation) -> bool:
        if not self.study.train:
            return False
        if isinstance(work, Evaluation):
            renewed = work.run in self.lacking_weights
            return renewed or "evaluate" in self.request.again or self.results.is_pending(work)
        wanted = "train" in self.request.again or work in self.lacking_weights
        return wanted or self.results.is_pending(work)

    @cached_property
    def lacking_weights(self) -> set[Run]:
        again = "evaluate" in self.request.again
        return lacking_weights(self.results, self.evaluations, again)


def lacking_weights(results: Results, evaluations: Sequence[Evaluation], again: bool) -> set[Run]:
    """Finished runs that must be restored or trained again, since an evaluation needs them."""
    due = {e.run for e in evaluations if again or results.is_pending(e)}
    runs = finished_without_weights(results, due)
    # A run that is trained again may confuse other classes, which its followers then examine.
    followers = {e.run for e in evaluations if e.reference in runs}
    return runs | finished_without_weights(results, followers)


def finished_without_weights(results: Results, runs: Iterable[Run]) -> set[Run]:
    records = ((run, results.record(run)) for run in runs)
    return {run for run, r in records if r and not r.divergence and not results.checkpoint(run)}


def domains_of(runs: Iterable[Run]) -> list[str]:
    return sorted({domain for run in runs for domain in run.domains})


def check_path(study: Study, run: Run) -> Path:
    key = code.short_hash([run.pretrained, code.digest("mldan.models.check")])
    return study.cache_dir / "checks" / f"{run.settings.backbone}-{run.dataset}-{key}.json"


def named[Job](jobs: Mapping[str, Job], name: str) -> Job:
    if name not in jobs:
        raise UserError(
            "the code or the settings changed after this job was planned. Repeat the command."
        )
    return jobs[name]


def _targets_behind(plan: Plan, target: str) -> list[str]:
    if target in plan.targets or "/" not in target:
        return [target] if target in plan.targets else []
    for name, (*_, page) in page_parts(plan, plan.targets).items():
        if Path(target).name in page.files and Path(target).parent.name == plan.study.preset:
            return [name]
    tables = list(plan.tables.values())
    for part in *(own_part(plan.study, t) for t in tables), *derived_parts(plan.study, tables):
        if target.endswith(tuple(part.files)):
            return [f"table:{table.name}" for table in part.tables]
    return ["all_tables"]


def _sharing_a_process[Item: (Run, Evaluation)](
    work: list[Item], seeds: Sequence[int]
) -> Iterable[list[Item]]:
    """Frozen runs take less time than importing torch, so those of a dataset go together.
    A study's own method has jobs to itself, which alone an edit renames or a mistake fails."""
    turns = {seed: place % JOBS_FOR_ALL_SEEDS for place, seed in enumerate(seeds)}
    groups: dict[object, list[Item]] = {}
    for item in work:
        run = item if isinstance(item, Run) else item.run
        own = None if run.method in method_names() else run.method
        long = (run.task, run.method, run.settings_digest, turns[run.seed])
        groups.setdefault((run.dataset, own if run.settings.frozen else long), []).append(item)
    return groups.values()


def _name(runs: list[Run], evaluations: Sequence[Evaluation] = ()) -> str:
    first, count = runs[0], len(set(runs))
    what = f"{first.task}.{first.method}-seed{first.seed}" if count == 1 else f"{count}-runs"
    identity = [
        [(run.task, run.name, run.code_digest) for run in runs],
        [(e.kind, e.settings, e.code_digest) for e in evaluations],
    ]
    return f"{first.dataset}.{what}.{code.short_hash(identity)}"
