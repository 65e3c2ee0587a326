"""Taking a trainer to its last step: in short stretches, scored, and saved along the way."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mldan.console import progress, say
from mldan.train.loop import Trainer
from mldan.train.resume import deferred_stop, load_state, save_state

SECONDS_BETWEEN_SAVES = 60.0
SECONDS_IN_A_STRETCH = 0.5

# Takes the step, each loss term's mean since the last call, and what was observed.
Watch = Callable[[int, dict[str, float | None], dict[str, Any]], None]


class OutOfTime(Exception):
    """The time budget ended. The run's state is saved."""


@dataclass
class Notes:
    """What has been seen of a run so far. It is saved and restored with the trainer's state."""

    observations: list[dict[str, Any]] = field(default_factory=list)
    traces: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0
    timed_seconds: float = 0.0
    timed_steps: int = 0


class Runner:
    """Goes on from the file `state`, if a stopped run left one."""

    def __init__(self, trainer: Trainer, state: Path, label: str) -> None:
        self.trainer, self.state, self.label = trainer, state, label
        self.notes = Notes(**load_state(trainer, state) or {})
        if trainer.done:
            say(f"{label}: resuming from step {trainer.done}")

    def finish(
        self,
        scored_steps: Sequence[int] = (),
        observe: Callable[[], dict[str, Any]] = dict,
        deadline: float = math.inf,
        watch: Watch | None = None,
    ) -> None:
        """`watch` hears of each scored step, and of the losses at each save between them."""
        trainer, notes, last_step = self.trainer, self.notes, self.trainer.settings.steps
        stretch, warm, told = 1, False, trainer.done
        saved = last = time.monotonic()
        bar = progress(self.label, last_step, "step", trainer.done, in_logs=watch is None)
        with deferred_stop() as stop, bar:
            for point in scored_steps or [last_step]:
                while trainer.done < point:
                    steps, began = min(stretch, point - trainer.done), time.monotonic()
                    trainer.advance(trainer.done + steps)
                    took = time.monotonic() - began
                    # The first step pays for compiling, so it says little about the others.
                    if warm or last_step == 1:
                        notes.timed_seconds += took
                        notes.timed_steps += steps
                    warm = True
                    stretch = max(1, min(4 * stretch, int(SECONDS_IN_A_STRETCH * steps / took)))
                    bar.update(steps)
                    if trainer.done == point:
                        notes.observations.append(observe())
                        notes.traces.append(trainer.method.trace())
                    now = time.monotonic()
                    if watch and (trainer.done == point or now - saved > SECONDS_BETWEEN_SAVES):
                        seen = notes.observations[-1] if trainer.done == point else {}
                        watch(trainer.done, trainer.mean_losses(told, trainer.done), seen)
                        told = trainer.done
                    notes.seconds, last = notes.seconds + now - last, now
                    late = bool(stop) or (now > deadline and trainer.done < last_step)
                    if late or now - saved > SECONDS_BETWEEN_SAVES:
                        save_state(trainer, self.state, asdict(notes))
                        saved = time.monotonic()
                    if late:
                        raise OutOfTime

    def losses(self) -> dict[str, list[float | None]]:
        stops = [seen["step"] for seen in self.notes.observations]
        means = [self.trainer.mean_losses(*span) for span in zip([0, *stops], stops, strict=False)]
        return {
            term: [
                None if (value := mean[term]) is None else float(f"{value:.4g}") for mean in means
            ]
            for term in self.trainer.log
        }
