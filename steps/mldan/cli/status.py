"""Where a study stands, read from its records, locks and logs. No torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from mldan.cards import cards
from mldan.cli import logs
from mldan.files import is_held
from mldan.plan import catalogue
from mldan.plan.planner import Plan
from mldan.plan.runs import Evaluation, Run
from mldan.plan.study import LOGS, Study
from mldan.records.estimates import bytes_to_write, duration, seconds_to_train
from mldan.stages.call import Call, Request
from mldan.stages.summary import absent_datasets, of_other_code
from mldan.stages.weights import pin_backbone

STATES = ("done", "diverged", "running", "failed", "to do")


class Status:
    def __init__(self, study: Study, targets: list[str]) -> None:
        self.call = call = Call(
            Request(study=study, targets=tuple(targets)), Plan(study, pin_backbone)
        )
        self.results, self.pending = call.results, list(filter(call.results.is_pending, call.runs))
        self.logs: dict[str, list[Path]] = {"running": [], "failed": []}
        self._in_job: dict[Run | Evaluation, str] = {}
        jobs: dict[str, Mapping[str, Sequence[Run | Evaluation]]]
        jobs = {"train": call.training, "evaluate": call.evaluating}
        # The preparing jobs' names begin with the dataset or the backbone.
        needed = tuple({n for run in self.pending for n in (run.dataset, run.settings.backbone)})
        for log in sorted((LOGS / study.preset).glob("*/*.log")):
            work = jobs.get(log.parent.name, {}).get(log.stem, [])
            prepares = log.parent.name not in jobs and log.stem.startswith(needed)
            if is_held(logs.lock_of(log)):
                state = "running"
            elif not logs.ended_well(log) and (prepares or any(map(self.results.is_pending, work))):
                state = "failed"
            else:
                continue
            self.logs[state].append(log)
            self._in_job |= dict.fromkeys(work, state)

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
        call = self.call
        targets = ", ".join(call.request.targets)
        lines = [f"Preset {call.study.preset}, {targets}, in {self.results.root}"]
        for label, works in (("Runs", call.runs), ("Evaluations", call.evaluations)):
            states = list(map(self.state, works))
            shown = (s for s in STATES if s != "diverged" or s in states)
            lines.append(f"{label}: " + ", ".join(f"{states.count(s)} {s}" for s in shown))
        for label, state in (("Running", "running"), ("Failed or stopped", "failed")):
            lines += [f"{label}: {log}{_last_words(log)}" for log in self.logs[state]]
        return "\n".join(lines + (self._what_is_left() if self.pending else []))

    def _what_is_left(self) -> list[str]:
        study, pending = self.call.study, self.pending
        gpu = bool(cards(study.device))
        # A login node has no GPU, but its cluster has.
        devices = [gpu] if gpu or all(r.mode != "fine-tuned" for r in pending) else [False, True]
        times = (duration(seconds_to_train(study, pending, each), each) for each in devices)
        kept = [run for run in pending if run in self.call.plan.evaluations_by_run]
        disk = tqdm.format_sizeof(bytes_to_write(study, pending, kept), "B")
        titles = ", ".join(
            catalogue.dataset(study, n).title for n in absent_datasets(study, pending)
        )
        return [
            f"Training left: {', or '.join(times)}",
            f"Disk still needed: about {disk}"
            + (f", plus the images of {titles}" if titles else ""),
            *of_other_code(self.results, pending),
        ]


def _last_words(log: Path) -> str:
    """Its error, or else how far it has got."""
    lines, bar = logs.read_log(log)
    errors = [line for line in lines if line.startswith("Error: ")]
    words = errors[-1] if errors else bar or "".join(lines[-1:])
    return f"\n  {words}" if words else ""
