"""What a method may ask for: labelled source batches, and target batches that have no labels."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mldan.plan.settings import TrainSettings
from mldan.train.clock import Clock
from mldan.train.inputs import Inputs


@dataclass(frozen=True)
class Problem:
    """All that training is given. A benchmark's target labels have no way in."""

    source: Inputs
    labels: np.ndarray
    target: Inputs
    classes: int
    # For each target image, the label that a user handed over for training, or -1.
    given: np.ndarray | None = None


class Feed:
    """The order of both domains is fixed by the seed, so resuming needs only the step."""

    def __init__(
        self, problem: Problem, settings: TrainSettings, seed: int, clock: Clock, per_class: int = 0
    ) -> None:
        self.source, self.target, self.classes = problem.source, problem.target, problem.classes
        self._clock = clock
        device = problem.source.device
        split_rng, source_rng, target_rng = np.random.default_rng(seed).spawn(3)
        members, held_out = _split(problem, settings.validation_share, split_rng)
        pool, steps = np.concatenate(members), settings.steps
        if per_class:
            parts = [_endless(m, steps, per_class, source_rng) for m in members if len(m)]
            source_order = np.concatenate(parts, axis=1)
        else:
            source_order = _endless(np.sort(pool), steps, settings.batch_size, source_rng)
        everyone = np.arange(len(self.target))
        target_order = _endless(everyone, steps, source_order.shape[1], target_rng)

        self.labels = torch.tensor(problem.labels, device=device)
        given = np.full(len(self.target), -1) if problem.given is None else problem.given
        self.given = torch.tensor(given, device=device)
        self.held_out = torch.tensor(held_out, device=device)
        self._source_order = torch.tensor(source_order, device=device)
        self._target_order = torch.tensor(target_order, device=device)
        self._pool = torch.tensor(pool, device=device)
        self._counts = torch.tensor([len(m) for m in members], device=device)
        self._starts = self._counts.cumsum(0) - self._counts
        self._largest_class = max(map(len, members))

    def source_indices(self) -> Tensor:
        return self._clock.now(self._source_order)

    def target_indices(self) -> Tensor:
        return self._clock.now(self._target_order)

    def source_batch(self, indices: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Inputs and labels: this step's, or those of the chosen source images."""
        indices = self.source_indices() if indices is None else indices
        return self.source.for_training(indices), self.labels[indices]

    def target_batch(self) -> Tensor:
        return self.target.for_training(self.target_indices())

    def class_members(self, classes: Tensor, most: int) -> tuple[Tensor, Tensor]:
        """Up to `most` source images of each class, and a mask that is False on the padding."""
        counts, starts = self._counts[classes][..., None], self._starts[classes][..., None]
        places = torch.arange(min(most, self._largest_class), device=classes.device)
        offsets = (torch.rand(counts.shape, device=classes.device) * counts).long()
        rows = starts + (offsets + places) % counts.clamp(min=1)
        return self._pool[rows.clamp(max=len(self._pool) - 1)], places < counts


def _split(
    problem: Problem, share: float, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each class's training images, and the images held out for source validation."""
    members, held_out = [], []
    for label in range(problem.classes):
        indices = rng.permutation(np.flatnonzero(problem.labels == label))
        count = min(round(share * len(indices)), len(indices) // 2)
        members.append(indices[count:])
        held_out.append(indices[:count])
    return members, np.concatenate(held_out)


def _endless(pool: np.ndarray, steps: int, batch: int, rng: np.random.Generator) -> np.ndarray:
    """One shuffled pass after another, cut into a batch for each step."""
    passes = np.tile(pool, (-(-steps * batch // len(pool)), 1))
    return rng.permuted(passes, axis=1).ravel()[: steps * batch].reshape(steps, batch)
