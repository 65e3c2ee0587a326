"""A run's losses and scores while it trains: a line in its log, and TensorBoard if asked for."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from mldan.console import say, step_line
from mldan.plan.runs import Run
from mldan.plan.study import LOGS, Study
from mldan.records.schema import ScoredStep

SCORES = ("source_validation", "information", "bnm", "class_ami")


class Watcher:
    """`done` is the step that the run goes on from. What was written after it is forgotten."""

    def __init__(self, study: Study, run: Run, done: int) -> None:
        self._run, self._board = run, None
        if study.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            name = f"{run.name}.{run.code_digest}"
            folder = LOGS / study.preset / "tensorboard" / run.dataset / run.task / name
            self._board = SummaryWriter(str(folder), purge_step=done + 1, flush_secs=10)
            self._board.add_text("settings", run.settings.model_dump_json(), done + 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._board:
            self._board.close()

    def __call__(self, step: int, losses: Mapping[str, Any], seen: Mapping[str, Any]) -> None:
        groups = {"loss": losses, "score": {name: seen.get(name) for name in SCORES}}
        news = []
        for group, values in groups.items():
            if known := {name: value for name, value in values.items() if value is not None}:
                news.append(f"{group} " + ", ".join(f"{k} {v:.4g}" for k, v in known.items()))
            for name, value in known.items():
                self._write(f"{group}/{name}", value, step)
        say(step_line(str(self._run), step, self._run.settings.steps, "; ".join(news)))

    def scored(self, history: Sequence[ScoredStep]) -> None:
        """Target labels are read only once training is over, so this curve comes last."""
        for point in history:
            self._write("target/accuracy", point.accuracy, point.step)
        curve = ", ".join(f"{point.accuracy:.2f} at {point.step}" for point in history)
        steps = self._run.settings.steps
        say(step_line(str(self._run), steps, steps, f"target accuracy was {curve}"))

    def _write(self, tag: str, value: float, step: int) -> None:
        if self._board:
            self._board.add_scalar(tag, value, step)
