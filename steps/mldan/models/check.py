"""Two ways to tell that a ResNet really is pretrained."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.errors import UserError
from mldan.models.network import Encoder

# The first ImageNet logits for `fixed_input`, from timm's own implementation of each network.
EXPECTED_LOGITS = {
    "resnet18": (0.6881, 2.9475, -0.3985, -1.8273, -0.4779, -0.644),
    "resnet50": (-1.7549, 0.7416, -2.8525, -3.1842, -2.1884, -0.1602),
}
TOLERANCE = 0.01
SMALLEST_IMAGE = 160
SAMPLE_CLASSES, SAMPLE_IMAGES, RIDGE = 10, 200, 0.1


def fixed_input() -> Tensor:
    return (
        torch.sin(torch.arange(3 * 224 * 224, dtype=torch.float64) / 7).float().view(1, 3, 224, 224)
    )


@torch.no_grad()
def check_outputs(name: str, encoder: Encoder, weights: Mapping[str, Tensor]) -> float:
    """For the pinned weights. Returns the largest difference from the expected logits."""
    expected = torch.tensor(EXPECTED_LOGITS[name])
    logits = F.linear(encoder.eval()(fixed_input()), weights["fc.weight"], weights["fc.bias"])
    difference = (logits[0, : len(expected)] - expected).abs().max().item()
    if not difference < TOLERANCE:
        raise UserError(
            f"the pretrained {name} gives outputs that are {difference:.3g} away from the expected "
            "ones. This installation of torch or torchvision computes something else."
        )
    return difference


def separation_sample(labels: np.ndarray) -> np.ndarray:
    classes = np.unique(labels)[:SAMPLE_CLASSES]
    each = SAMPLE_IMAGES // len(classes)
    return np.concatenate([np.flatnonzero(labels == label)[:each] for label in classes])


def enlarged(images: Tensor) -> Tensor:
    """On tiny images, even an untrained network tells classes apart by where the ink lies."""
    small = images.shape[3] < SMALLEST_IMAGE
    return F.interpolate(images, SMALLEST_IMAGE, mode="bilinear") if small else images


def separation(features: Tensor, labels: np.ndarray) -> float:
    """The leave-one-out accuracy of a ridge regression from the features to the classes."""
    features = features.double()
    features = F.normalize((features - features.mean(0)) / (features.std(0) + 1e-9))
    wanted = F.one_hot(torch.tensor(labels).unique(return_inverse=True)[1]).double()
    inverse = torch.linalg.inv(features @ features.T + 1 + RIDGE * torch.eye(len(features)))
    left_out = wanted - inverse @ wanted / inverse.diagonal()[:, None]
    return 100 * (left_out.argmax(1) == wanted.argmax(1)).double().mean().item()


def far_better(pretrained: float, untrained: float) -> bool:
    """A quarter fewer mistakes, or next to none."""
    return 100 - pretrained <= max(5, 0.75 * (100 - untrained))
