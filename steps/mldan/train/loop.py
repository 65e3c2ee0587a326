"""The one training loop. It owns precision, the optimiser, the schedule and the log of losses."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mldan.methods.base import Method
from mldan.models.network import Encoder
from mldan.plan.code import PACKAGE
from mldan.plan.settings import TrainSettings
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed, Problem
from mldan.train.gpu import Replay
from mldan.train.optimiser import Optimiser
from mldan.train.recording import Recording

# What the log holds for a step that did not use a term. NaN would read as divergence.
UNUSED = torch.finfo(torch.float32).min


class Diverged(Exception):
    def __init__(self, step: int, term: str) -> None:
        super().__init__(f"diverged at step {step}: '{term}' is not finite")
        self.step, self.term = step, term


class Trainer:
    def __init__(
        self,
        method: type[Method[Any]],
        make_encoder: Callable[[], Encoder],
        problem: Problem,
        settings: TrainSettings,
        seed: int,
        compute: Compute,
    ) -> None:
        torch.manual_seed(seed)
        self.settings, self.compute = settings, compute
        self.source_steps = method.source_steps(settings)
        self.clock = Clock(settings, self.source_steps, compute.device)
        self.feed = Feed(problem, settings, seed, self.clock, method.per_class(settings))
        self.network = method.build_network(make_encoder(), problem.classes, settings)
        self.network.encoder.keeps_statistics = settings.backbone_statistics == "pretrained"
        self.method = compute.place(method(self.network, self.feed, settings)).train()
        self.optimiser = Optimiser(self.method, self.network.encoder, settings)
        self.log: dict[str, Tensor] = {}
        self.done = 0
        self._graphs = compute.graphs and problem.source.resident and problem.target.resident
        on_gpu = compute.device.type == "cuda"
        # On a CPU, only the methods that our tests have compared with their plain steps.
        self._graphs &= on_gpu or Path(inspect.getfile(method)).is_relative_to(PACKAGE)
        self._new_replay = Replay if on_gpu else Recording
        self._replay = self._new_replay()
        if compute.compile:
            self.network.encoder.compile(dynamic=False)

    def advance(self, until: int) -> None:
        """Train up to that step. On a GPU, the check at the end is the only wait."""
        start = self.done
        if until <= start:
            return
        for step in range(start, until):
            if step == self.source_steps:
                self.optimiser.forget_momentum()
            if (phase := self.method.phase(step)) != self.clock.phase:
                self.clock.phase, self._replay = phase, self._new_replay()
            self.method.prepare(step, self.feed, self.compute)
            if self._graphs:
                self._replay(self._step)
            else:
                self._step()
        self.done = until
        self._check_finite(start)

    def mean_losses(self, start: int, stop: int) -> dict[str, float | None]:
        used = {name: v[start:stop][v[start:stop] != UNUSED] for name, v in self.log.items()}
        return {name: v.mean().item() if len(v) else None for name, v in used.items()}

    def _step(self) -> None:
        updates = self.method.step(self.feed, self.clock)
        learning_rate = self.clock.learning_rate()
        while True:
            with self.compute.autocast():
                update = next(updates, None)
            if update is None:
                break
            terms = torch.stack(list(update.terms.values()))
            terms.sum().backward(inputs=update.parameters)
            self.optimiser.step(learning_rate)
            for name, value in zip(update.terms, terms.detach().float().split(1), strict=True):
                if name not in self.log:
                    self.log[name] = value.new_full((self.settings.steps,), UNUSED)
                self.log[name].index_copy_(0, self.clock.step, value)
        self.clock.step += 1

    def _check_finite(self, start: int) -> None:
        broken = ~torch.stack([v[start : self.done] for v in self.log.values()], 1).isfinite()
        if broken.any():
            offset, term = broken.nonzero()[0].tolist()
            raise Diverged(start + offset + 1, list(self.log)[term])
