"""The step, and the schedules that depend on it, kept on the device so that a step never waits."""

import torch
from torch import Tensor

from mldan.plan.settings import TrainSettings


class Clock:
    """Both schedules start again at `source_steps`, where a method begins to adapt."""

    def __init__(self, settings: TrainSettings, source_steps: int, device: torch.device) -> None:
        steps = torch.arange(settings.steps, dtype=torch.float64)
        elapsed = torch.where(steps < source_steps, steps, steps - source_steps)
        rates = settings.lr * (1 + settings.lr_decay * elapsed) ** -0.75
        if settings.lr_drop_every:
            rates *= settings.lr_drop ** (elapsed // settings.lr_drop_every)
        self._rates = rates.float().to(device)
        # The usual 2 / (1 + exp(-x)) - 1.
        self._ramp = torch.tanh(elapsed / (2 * settings.ramp_steps)).float().to(device)
        self.step = torch.zeros(1, dtype=torch.long, device=device)
        self.phase = 0

    def now(self, by_step: Tensor) -> Tensor:
        """This step's row of a table."""
        return by_step.index_select(0, self.step).squeeze(0)

    def learning_rate(self) -> Tensor:
        return self.now(self._rates)

    def ramp(self) -> Tensor:
        """The strength of gradient reversal, rising from 0 towards 1."""
        return self.now(self._ramp)
