"""A problem and a network so small that any method trains on them in a moment."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mldan.models.network import Encoder
from mldan.plan.settings import TrainSettings, method_settings
from mldan.plan.strict import parse
from mldan.train.compute import Compute
from mldan.train.feed import Problem
from mldan.train.inputs import Images, View
from mldan.train.lookup import find_method
from mldan.train.loop import Trainer

CPU = Compute(torch.device("cpu"), bf16=False)
CLASSES = 3
SMALL: dict[str, Any] = {
    **{"steps": 12, "batch_size": 8, "resize": 20, "crop": 16, "ramp_steps": 2, "lr": 0.01},
    **{"bottleneck": 12, "hidden": 16, "head_width": 16, "per_class": 3, "backbone_lr_share": 1},
    "discrepancy_weight": 1,  # MCD's recipe scales it with the number of classes.
    "deviations": 1,  # In so small a batch, FixBi would find no image unsure.
}


def settings_of(method: str, **changes: Any) -> TrainSettings:
    model = method_settings(method)
    small = {key: value for key, value in SMALL.items() if key in model.model_fields}
    return parse(model, small | changes, f"Settings of {method}")


def domain(count: int, seed: int, brightness: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Each class is bright in its own colour channel."""
    labels = np.arange(count) % CLASSES
    noise = np.random.default_rng(seed).integers(0, 120, (count, 20, 20, 3))
    return (noise + brightness + 60 * np.eye(3)[labels][:, None, None]).astype(np.uint8), labels


def encoder() -> Encoder:
    layers = [nn.Conv2d(3, 8, 3, stride=2, bias=False), nn.BatchNorm2d(8), nn.ReLU()]
    return Encoder(nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()), 8)


def trainer(
    method: str, seed: int = 0, compute: Compute = CPU, target_size: int = 21, **changes: Any
) -> Trainer:
    settings = settings_of(method, **changes)
    (source, labels), (target, _) = domain(30, 1), domain(target_size, 2, brightness=70)
    served = [
        Images(rows, compute.device, View(settings.crop), settings.augment)
        for rows in (source, target)
    ]
    problem = Problem(served[0], labels, served[1], CLASSES)
    return Trainer(find_method(method), encoder, problem, settings, seed, compute)


def trained(method: str, **options: Any) -> Trainer:
    made = trainer(method, **options)
    made.advance(made.settings.steps)
    return made


def same(first: nn.Module | dict[str, Tensor], second: nn.Module | dict[str, Tensor]) -> bool:
    """Whether two modules, or two dicts of tensors, are equal to the last bit."""
    a, b = (m if isinstance(m, dict) else m.state_dict() for m in (first, second))
    return a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)
