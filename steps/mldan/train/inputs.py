"""One domain's inputs, without labels: decoded images, or a frozen backbone's features."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mldan.plan.settings import DIGIT_NETWORKS, RESNETS, TrainSettings
from mldan.train import gpu
from mldan.train.augment import augmented, centre_crop

# A CPU is fastest while a batch's activations stay in its cache.
INFERENCE_PIXELS = 8 * 224 * 224


class View(NamedTuple):
    """How stored pixels are shown to a backbone. The defaults are ImageNet's."""

    crop: int
    mean: Sequence[float] = (0.485, 0.456, 0.406)
    std: Sequence[float] = (0.229, 0.224, 0.225)

    @classmethod
    def of(cls, settings: TrainSettings) -> "View":
        if settings.backbone in RESNETS:
            return cls(settings.crop)
        if settings.backbone in DIGIT_NETWORKS:
            return cls(settings.crop, (0.5, 0.5, 0.5), (0.5, 0.5, 0.5))
        from mldan.models.timm_models import timm_config

        config = timm_config(settings.backbone)
        return cls(settings.crop, config.mean, config.std)

    def inference_batch(self, device: torch.device) -> int:
        pixels = gpu.INFERENCE_PIXELS if device.type == "cuda" else INFERENCE_PIXELS
        return max(4, pixels // self.crop**2)


class Inputs:
    """Feature rows. They live on the device if they fit, and otherwise stream from their file."""

    inference_batch = 4096

    def __init__(self, rows: np.ndarray, device: torch.device) -> None:
        self.device = device
        with warnings.catch_warnings(action="ignore"):  # a read-only map, and never written
            self.rows = torch.from_numpy(rows)
        if device.type == "cuda":
            self.rows = gpu.resident_if_it_fits(self.rows, device)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def resident(self) -> bool:
        return self.rows.device.type == self.device.type

    def for_training(self, indices: Tensor) -> Tensor:
        return self.plain(indices)

    def plain(self, indices: Tensor) -> Tensor:
        return self._take(indices).float()

    def batches(self, indices: Tensor | None = None) -> Iterator[Tensor]:
        """Every input once, in order. No batch is left with one row, which batch norm refuses."""
        indices = torch.arange(len(self)) if indices is None else indices
        for part in indices.tensor_split(-(-len(indices) // self.inference_batch)):
            yield self.plain(part)

    def _take(self, indices: Tensor) -> Tensor:
        return self.rows.index_select(0, indices.to(self.rows.device)).to(self.device)


class Images(Inputs):
    """(N, H, W, 3) bytes, served as normalised channels-last batches."""

    def __init__(
        self, rows: np.ndarray, device: torch.device, view: View, augment: str = "none"
    ) -> None:
        super().__init__(rows, device)
        self.crop, self.augment = view.crop, augment
        values = 255 * torch.tensor([view.mean, view.std], device=device)
        self._mean, self._std = values.view(2, 3, 1, 1)
        self.inference_batch = view.inference_batch(device)

    def for_training(self, indices: Tensor) -> Tensor:
        return self._normalised(augmented(self._take(indices), self.crop, self.augment))

    def plain(self, indices: Tensor) -> Tensor:
        return self._normalised(centre_crop(self._take(indices), self.crop))

    def _normalised(self, images: Tensor) -> Tensor:
        return images.sub_(self._mean).div_(self._std).contiguous(memory_format=torch.channels_last)
