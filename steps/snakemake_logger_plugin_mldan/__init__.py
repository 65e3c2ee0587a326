"""Snakemake's console for this workflow: the jobs' own messages, and one progress bar.

Jobs write only to their logs, here or on a cluster, and are followed through them.
"""

import io
import sys
import threading
import time
from collections.abc import Callable
from logging import WARNING, LogRecord
from pathlib import Path

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from mldan.cli.logs import read_log
from mldan.console import is_step_line, say

SECONDS_BETWEEN_LOOKS = 2.0
# Without a terminal, the bar is a line now and then.
SECONDS_BETWEEN_LINES = 30.0
# How Snakemake repeats, with the whole command, that a job has failed.
ECHOES = ("CalledProcessError", "Exiting because a job", "At least one job did not")
COMMENTARY = (LogEvent.JOB_INFO, LogEvent.WORKFLOW_STARTED, LogEvent.RESOURCES_INFO)


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._logs: dict[int, Path] = {}
        self._said: dict[Path, list[str]] = {}
        self._started, self._ended, self._turn = False, threading.Event(), threading.RLock()
        self._bar: tqdm | None = None

    def emit(self, record: LogRecord) -> None:
        about, event = vars(record), getattr(record, "event", None)
        if self.common_settings.verbose or self._is_news(record, event):
            say(self.format(record))
        if "work_left" in about:  # From the workflow's `onstart`.
            self._started = True
            threading.Thread(target=self._follow, args=[about["work_left"]], daemon=True).start()
        elif event == LogEvent.JOB_INFO and self._started:
            self._logs[about["jobid"]] = Path(about["log"][0])
            self._said.pop(self._logs[about["jobid"]], None)
        elif event in (LogEvent.JOB_FINISHED, LogEvent.JOB_ERROR):
            if log := self._logs.pop(about.get("jobid", about.get("job_id", -1)), None):
                self._relay(log)
            if log and event == LogEvent.JOB_ERROR:
                # Why a cluster refused or ended a job is in no job's log.
                reason = (about.get("rule_msg") or "").partition("sbatch call")[0].strip()
                say(f"Failed or stopped: {log}" + (f"\n  {reason}" if reason else ""))

    def close(self) -> None:
        self._ended.set()
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _is_news(self, record: LogRecord, event: object) -> bool:
        message = record.getMessage()
        if event == LogEvent.SHELLCMD:
            return self.common_settings.printshellcmds
        if event == LogEvent.RUN_INFO:
            return self.common_settings.dryrun
        if event in (*COMMENTARY, LogEvent.JOB_ERROR) or hasattr(record, "quietness"):
            return False
        important = record.levelno >= WARNING or "SLURM" in message or not self._started
        return important and bool(message) and not any(echo in message for echo in ECHOES)

    def _relay(self, log: Path) -> str:
        """Say the log's new lines. Gives the bar or the step that it ends with."""
        with self._turn:
            lines, bar = read_log(log)
            for line in lines[len(self._said.get(log, [])) :]:
                if not is_step_line(line):  # Hundreds of runs would bury the news.
                    say(line)
            self._said[log] = lines
        step = "".join(filter(is_step_line, lines[-1:])).partition(": ")[0]
        return bar.partition("|")[0] or step

    def _follow(self, work_left: Callable[[], int]) -> None:
        live, last_line, total = sys.stderr.isatty(), time.monotonic(), work_left()
        self._bar = bar = tqdm(
            desc="Runs and evaluations",
            total=total,
            bar_format="{l_bar}{bar:20}| {n}/{total}, {remaining} left{postfix}",
            smoothing=0,  # Jobs end in bursts, so the time left comes from the mean rate.
            miniters=0,
            leave=False,
            dynamic_ncols=live,
            file=sys.stderr if live and total else io.StringIO(),
        )
        while not self._ended.wait(SECONDS_BETWEEN_LOOKS):
            doing = [self._relay(log) for log in list(self._logs.values())]
            bar.set_postfix_str(next(filter(None, doing), ""), refresh=False)
            bar.update(total - work_left() - bar.n)
            if total and not live and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                say(str(bar))
                last_line = time.monotonic()
