"""What a method is: its heads and its losses. See docs/add-a-method.md."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mldan.methods.losses import classification
from mldan.models.layers import dense
from mldan.models.network import Encoder, Network
from mldan.plan.settings import TrainSettings, method_module
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed


class Update(NamedTuple):
    """Weighted loss terms, whose sum is minimised: over all parameters, or over those given."""

    terms: dict[str, Tensor]
    parameters: list[nn.Parameter] | None = None


class Passed(NamedTuple):
    """A source batch and a target batch after the network. Source rows come first."""

    features: Tensor
    logits: Tensor
    labels: Tensor

    @property
    def source_logits(self) -> Tensor:
        return self.logits[: len(self.labels)]

    def classification(self, smoothing: float = 0.0) -> dict[str, Tensor]:
        return {"classification": classification(self.source_logits, self.labels, smoothing)}

    @property
    def target_logits(self) -> Tensor:
        return self.logits[len(self.labels) :]


class Method[S: TrainSettings](nn.Module):
    """State that must survive a restart belongs in parameters and buffers, changed in place."""

    # Whether it reads `feed.given`. For other methods, such images are added to the source.
    takes_given_labels = False

    def __init__(self, network: Network, feed: Feed, settings: S) -> None:
        super().__init__()
        self.network = network
        self.settings = settings
        self.width = settings.bottleneck or network.encoder.width
        self.build_heads(feed)

    @classmethod
    def build_network(cls, encoder: Encoder, classes: int, settings: S) -> Network:
        head = nn.Linear(settings.bottleneck or encoder.width, classes)
        return Network(encoder, cls.build_neck(encoder.width, settings.bottleneck), head)

    @staticmethod
    def build_neck(inputs: int, width: int) -> nn.Module:
        return dense(inputs, width, norm=True)

    def build_heads(self, feed: Feed) -> None:
        """Add whatever is needed for training only."""

    @classmethod
    def source_steps(cls, settings: S) -> int:
        """How many of the steps train on the source alone, before the schedules start again."""
        return int(getattr(settings, "source_share", 0) * settings.steps)

    @classmethod
    def per_class(cls, settings: S) -> int:
        """How many images of each class a source batch holds; 0 for a random batch."""
        return 0

    def phase(self, step: int) -> int:
        """`step` may branch on `clock.phase`, and on nothing else that changes during a run."""
        return int(step >= self.source_steps(self.settings))

    def prepare(self, step: int, feed: Feed, compute: Compute) -> None:
        """Occasional work before a step. Unlike `step`, it may wait for the device."""

    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        """Yield the step's updates; each is applied before the next is computed."""
        raise NotImplementedError

    def trace(self) -> dict[str, Any]:
        """What the run's history should show of this method's own state."""
        return {}

    def both(self, layers: Callable[[Tensor], Tensor], source: Tensor, target: Tensor) -> Tensor:
        """Both batches through `layers`, under joint or separate batch statistics."""
        if self.settings.batch_norm == "joint":
            return layers(torch.cat([source, target]))
        return torch.cat([layers(source), layers(target)])

    def source_update(self, feed: Feed, smoothing: float = 0.0) -> Update:
        """A step on the source alone."""
        source, labels = feed.source_batch()
        return Update({"classification": classification(self.network(source), labels, smoothing)})

    def pass_both(self, feed: Feed) -> Passed:
        source, labels = feed.source_batch()
        features = self.both(self.network.features, source, feed.target_batch())
        return Passed(features, self.network.head(features).float(), labels)


def method_class(name: str) -> type[Method[Any]]:
    module = importlib.import_module(method_module(name))
    return next(
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Method)
        and value.__module__ == module.__name__
    )
