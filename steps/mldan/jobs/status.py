"""Where a study stands, read from its records, locks and logs. No torch."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from mldan.errors import UserError
from mldan.jobs import logs
from mldan.jobs.estimates import bytes_to_write, duration, seconds_to_train
from mldan.jobs.hardware import cards
from mldan.jobs.opening import tables_of
from mldan.jobs.schedule import Job, Schedule, trains_a_resnet
from mldan.plan import catalogue
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.runs import Evaluation, Run
from mldan.plan.strict import unknown
from mldan.store.files import is_held
from mldan.store.manifest import digest_on_disk

STATES = ("done", "diverged", "running", "failed", "to do")


class Status:
    def __init__(self, plan: Plan, targets: list[str]) -> None:
        for target in targets:
            if target not in plan.targets:
                raise UserError(unknown("target", target, plan.targets))
        self.plan, self.targets, self.schedule = plan, targets, Schedule(plan)
        self.results, tables = self.schedule.results, tables_of(plan, targets)
        self.runs, self.evaluations = runs_of(tables), evaluations_of(tables)
        self.running: dict[Job, Path] = {}
        self.failed: dict[Job, Path] = {}
        latest = {(path.parent.name, path.stem): path for path in logs.of_jobs()}
        for key, path in latest.items():
            job = self.schedule.jobs.get(key)
            if job is None or logs.ended_well(path):
                continue
            if is_held(self.schedule.lock_path(job)):
                self.running[job] = path
            elif self.schedule.is_pending(job):
                self.failed[job] = path
        self._in_job = {
            work: state
            for state, jobs in (("failed", self.failed), ("running", self.running))
            for job in jobs
            for work in _made_by(job)
        }

    def state(self, work: Run | Evaluation) -> str:
        if not self.results.is_pending(work):
            record = self.results.record(work) if isinstance(work, Run) else None
            return "diverged" if record and record.divergence else "done"
        if isinstance(work, Evaluation):
            return self._in_job.get(work, "to do")
        # The run's own lock shows `mldan train` and `mldan work` too. The other runs of a running
        # job wait their turn.
        if is_held(self.results.run_work_dir(work) / "lock"):
            return "running"
        return "failed" if self._in_job.get(work) == "failed" else "to do"

    def text(self) -> str:
        study = self.plan.study
        lines = [f"Preset {study.preset}, {', '.join(self.targets)}, in {self.results.root}"]
        for label, works in (("Runs", self.runs), ("Evaluations", self.evaluations)):
            states = list(map(self.state, works))
            shown = (s for s in STATES if s != "diverged" or s in states)
            lines.append(f"{label}: " + ", ".join(f"{states.count(s)} {s}" for s in shown))
        for label, jobs in (("Running", self.running), ("Failed or stopped", self.failed)):
            lines += [f"{label}: {path}{_last_words(path)}" for path in jobs.values()]
        return "\n".join(lines + self._what_is_left())

    def _what_is_left(self) -> list[str]:
        study, pending = self.plan.study, list(filter(self.results.is_pending, self.runs))
        if not pending:
            return []
        gpu = bool(cards(study))
        # A login node has no GPU, but its cluster has.
        devices = [gpu] if gpu or not any(map(trains_a_resnet, pending)) else [False, True]
        times = (duration(seconds_to_train(study, pending, each), each) for each in devices)
        kept = [run for run in pending if run in self.plan.evaluations_by_run]
        disk = tqdm.format_sizeof(bytes_to_write(study, pending, kept), "B")
        tasks = {(run.dataset, run.domains): None for run in pending}
        absent = dict.fromkeys(
            name for name, pair in tasks if not digest_on_disk(study, name, pair)
        )
        titles = ", ".join(catalogue.dataset(study, name).title for name in absent)
        lines = [
            f"Training left: {', or '.join(times)}",
            f"Disk still needed: about {disk}"
            + (f", plus the images of {titles}" if absent else ""),
        ]
        if stale := sum(map(self.results.made_by_other_code, pending)):
            lines.append(f"{stale} runs exist from other code: accept_code=true would reuse them.")
        return lines


def _made_by(job: Job) -> Sequence[Run | Evaluation]:
    return job.runs if job.stage == "train" else job.evaluations if job.stage == "evaluate" else ()


def _last_words(log: Path) -> str:
    """Its error, or else how far it has got."""
    lines, bar = logs.read(log)
    errors = [line for line in lines if line.startswith("Error: ")]
    words = errors[-1] if errors else bar or "".join(lines[-1:])
    return f"\n  {words}" if words else ""
