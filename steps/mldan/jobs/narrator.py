"""The console of one call of Snakemake: the jobs' messages, one bar, and the summary last.

Jobs write only to their logs, here or on a cluster, and are followed through them.
"""

import io
import logging
import sys
import threading
import time
from pathlib import Path

from tqdm import tqdm

from mldan.console import say
from mldan.data.prepare import verify_stored
from mldan.jobs import logs
from mldan.jobs.estimates import refuse_slow_cpu
from mldan.jobs.hardware import cards
from mldan.jobs.opening import DEMO_NOTE, tables_of, workload
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.runs import Evaluation, Run
from mldan.store.results import Results

SECONDS_BETWEEN_LOOKS = 2.0
# Without a terminal, the bar is a line now and then.
SECONDS_BETWEEN_LINES = 30.0
# How Snakemake repeats, with the whole command, that a job has failed.
ECHOES_OF_FAILURE = ("CalledProcessError", "Exiting because a job", "At least one job did not")


class Narrator:
    def __init__(self, plan: Plan, call: str) -> None:
        self.plan, self.call = plan, call
        self.targets: list[str] = []
        self._said: dict[Path, list[str]] = {}
        self._ended: set[Path] = set()
        self._stop = threading.Event()
        self._watcher: threading.Thread | None = None

    def announce(self, target: str, on_cluster: bool) -> None:
        if not self.targets:
            say(f"Preset {self.plan.study.preset}: {self.plan.preset.description}.")
        if target not in self.targets:
            for dataset in dict.fromkeys(r.dataset for r in runs_of(self.plan.targets[target])):
                verify_stored(self.plan.study, dataset)
            self.targets.append(target)
            say(workload(self.plan, target, gpu=self._has_gpu(on_cluster)))

    def start(self, snakemake: logging.Logger, on_cluster: bool) -> None:
        _hush(snakemake)
        if not self.targets:
            return
        study, tables = self.plan.study, tables_of(self.plan, self.targets)
        is_pending = Results(study).is_pending
        runs = list(filter(is_pending, runs_of(tables)))
        work = [*runs, *filter(is_pending, evaluations_of(tables))]
        if not (work and study.train):
            return
        if not self._has_gpu(on_cluster):
            refuse_slow_cpu(study, runs)
        if self.plan.preset.stand_ins:
            say(DEMO_NOTE + "\n")
        self._watcher = threading.Thread(target=self._watch, args=[work], daemon=True)
        self._watcher.start()

    def finish(self) -> None:
        self._stop_watching()
        for target in self.targets:
            say("\n" + logs.log(self.call, "report", target).read_text(encoding="utf-8").rstrip())

    def finish_after_failure(self) -> None:
        """One dataset that cannot be had must not cost the other tables."""
        from mldan.jobs.closing import render

        self._stop_watching()
        for path in logs.of_jobs(self.call):
            if not logs.ended_well(path):
                say(f"Failed or stopped: {path}")
        if self.targets:
            say("\n" + render(self.plan, self.targets))

    def _has_gpu(self, on_cluster: bool) -> bool:
        study = self.plan.study
        return (
            bool(cards(study)) or study.device == "cuda" or (on_cluster and study.device != "cpu")
        )

    def _stop_watching(self) -> None:
        self._stop.set()
        if self._watcher:
            self._watcher.join()

    def _watch(self, work: list[Run | Evaluation]) -> None:
        live, last_line = sys.stderr.isatty(), time.monotonic()
        with tqdm(
            desc="Runs and evaluations",
            total=len(work),
            bar_format="{l_bar}{bar:20}| {n}/{total}, {remaining} left{postfix}",
            # Jobs end in bursts, so the time left comes from the mean rate.
            smoothing=0,
            miniters=0,
            leave=False,
            dynamic_ncols=live,
            file=sys.stderr if live else io.StringIO(),
        ) as bar:
            while not self._stop.wait(SECONDS_BETWEEN_LOOKS):
                self._relay(bar)
                work = list(filter(Results(self.plan.study).is_pending, work))
                bar.update(bar.total - len(work) - bar.n)
                if not live and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                    say(str(bar))
                    last_line = time.monotonic()
            self._relay(bar)

    def _relay(self, bar: tqdm) -> None:
        """Say the logs' new lines, and show beside the bar how far one running job is."""
        doing = ""
        for path in logs.of_jobs(self.call):
            if path in self._ended:
                continue
            if logs.ended_well(path):
                self._ended.add(path)
            (lines, own_bar), said = logs.read(path), self._said.get(path, [])
            # A retry begins its log afresh.
            for line in lines[len(said) :] if lines[: len(said)] == said else lines:
                say(line)
            self._said[path] = lines
            doing = doing or own_bar.partition("|")[0]
        bar.set_postfix_str(doing, refresh=False)


def _hush(snakemake: logging.Logger) -> None:
    """Keep Snakemake's own commentary for its log file, unless --verbose asks for it."""
    if snakemake.isEnabledFor(logging.DEBUG):
        return

    def is_news(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        echoes = any(echo in message for echo in ECHOES_OF_FAILURE)
        return not echoes and (record.levelno >= logging.WARNING or "SLURM" in message)

    for handler in snakemake.handlers:
        if isinstance(handler, logging.StreamHandler) and type(handler) is not logging.FileHandler:
            handler.addFilter(is_news)
    snakemake.addHandler(_ClusterErrors(logging.ERROR))


class _ClusterErrors(logging.Handler):
    """Why a cluster refused or ended a job is in no job's log, and `quiet: rules` hides it."""

    def emit(self, record: logging.LogRecord) -> None:
        if reason := getattr(record, "rule_msg", None):
            say(f"{record.getMessage()}: {reason.partition('sbatch call')[0].strip()}")
