"""A problem and a network that are small enough to train in a test."""

import numpy as np
import torch
from torch import nn

from mldan.methods.base import method_class
from mldan.models.network import Encoder
from mldan.plan.settings import method_settings
from mldan.train.compute import Compute
from mldan.train.feed import Problem
from mldan.train.inputs import Images, View
from mldan.train.loop import Trainer

CPU = Compute(torch.device("cpu"), bf16=False)
CLASSES = 3
SMALL = {"steps": 12, "batch_size": 8, "resize": 20, "crop": 16, "ramp_steps": 2, "lr": 0.01}
SMALL |= {"discrepancy_weight": 1}  # MCD's recipe scales it with the number of classes
SMALL |= {"deviations": 1}  # In so small a batch, FixBi would find no image unsure
SMALL |= {"bottleneck": 12, "hidden": 16, "head_width": 16, "per_class": 3, "backbone_lr_share": 1}


def settings_of(method, **changes):
    model = method_settings(method)
    return model(**{k: v for k, v in SMALL.items() if k in model.model_fields} | changes)


def domain(count, seed, brightness=0):
    """Each class is bright in its own colour channel."""
    labels = np.arange(count) % CLASSES
    noise = np.random.default_rng(seed).integers(0, 120, (count, 20, 20, 3))
    return (noise + brightness + 60 * np.eye(3)[labels][:, None, None]).astype(np.uint8), labels


def encoder():
    layers = [nn.Conv2d(3, 8, 3, stride=2, bias=False), nn.BatchNorm2d(8), nn.ReLU()]
    return Encoder(nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()), 8)


def trainer(method, seed=0, compute=CPU, target_size=21, **changes):
    settings = settings_of(method, **changes)
    (source, labels), (target, _) = domain(30, 1), domain(target_size, 2, brightness=70)
    source, target = (
        Images(rows, compute.device, View.of(settings), settings.augment)
        for rows in (source, target)
    )
    problem = Problem(source, labels, target, CLASSES)
    return Trainer(method_class(method), encoder, problem, settings, seed, compute)


def trained(method, **options):
    made = trainer(method, **options)
    made.advance(made.settings.steps)
    return made


def same(first, second):
    """Whether two modules, or two dicts of tensors, are equal to the last bit."""
    a, b = (m if isinstance(m, dict) else m.state_dict() for m in (first, second))
    return a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)
