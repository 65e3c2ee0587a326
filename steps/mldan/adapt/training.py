"""Training for `adapt`: the tables' trainer and methods, with one setting for all data."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mldan.adapt.options import DEFAULT_METHOD, Options
from mldan.console import progress
from mldan.errors import UserError
from mldan.methods.base import method_class
from mldan.models.network import Encoder, Network
from mldan.plan.settings import TrainSettings, method_settings
from mldan.plan.strict import parse
from mldan.train.compute import Compute
from mldan.train.feed import Problem
from mldan.train.loop import Diverged, Trainer

FROZEN: dict[str, Any] = {
    "frozen": True,
    "augment": "none",
    "bottleneck": 0,  # the adapter is the bottleneck
    "hidden": 256,
    "head_width": 256,
    "lr": 0.01,
    "backbone_lr_share": 1,
    "lr_decay": 0.001,
    "backbone_momentum": True,
    "nesterov": True,
    "weight_decay": 0.001,
}
# The recipes are ResNet-50's. Transformers lose what they know at its learning rate.
FINETUNED: dict[str, Any] = {"backbone_lr_share": 0.01}
ALWAYS: dict[str, Any] = {"validation_share": 0.1}
# These follow from the options, and --set would not reach them.
FIXED = {"backbone": "--backbone", "frozen": "--finetune", "resize": "--size", "crop": "--size"}

FEWEST_STEPS, PASSES, BATCH = 1000, 6, 32
STEPS_IN_A_STRETCH = 10


class Trained(NamedTuple):
    network: Network
    held_out: np.ndarray
    shift: float | None


def settings_for(method: str, options: Options, images: int) -> TrainSettings:
    """`images` is the size of the larger domain."""
    if fixed := FIXED.keys() & options.settings.keys():
        raise UserError(f"'{min(fixed)}' is not for --set here. Use {FIXED[min(fixed)]}.")
    kind = method_settings(method)
    steps = max(FEWEST_STEPS, math.ceil(PASSES * images / BATCH))
    ours = ALWAYS | (FINETUNED if options.finetune else FROZEN) | {"steps": steps}
    values = {key: value for key, value in ours.items() if key in kind.model_fields}
    # The baseline shares the changes that it has a setting for.
    chosen = method == (options.method or DEFAULT_METHOD)
    changes = {k: v for k, v in options.settings.items() if chosen or k in kind.model_fields}
    return parse(kind, values | changes, f"Settings of {method}")


def train(
    method: str,
    settings: TrainSettings,
    make_encoder: Callable[[], Encoder],
    problem: Problem,
    seed: int,
    compute: Compute,
) -> Trained:
    trainer = Trainer(method_class(method), make_encoder, problem, settings, seed, compute)
    with progress(f"Training {method}", settings.steps, "step") as bar:
        while trainer.done < settings.steps:
            try:
                trainer.advance(min(trainer.done + STEPS_IN_A_STRETCH, settings.steps))
            except Diverged as diverged:
                raise UserError(f"{method} {diverged}. Try a lower --set lr=RATE.") from None
            bar.update(trainer.done - bar.n)
    held_out = trainer.feed.held_out.cpu().numpy()
    return Trained(trainer.network.eval(), held_out, trainer.method.trace().get("shift"))
