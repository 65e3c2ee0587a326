"""One domain's inputs, without labels: decoded images, or a frozen backbone's features."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mldan.plan.settings import DIGIT_NETWORKS, TrainSettings
from mldan.train.augment import augmented, centre_crop
from mldan.train.compute import Compute

# Of the card's free memory. The rest is for the other domain and for activations.
RESIDENT_SHARE = 0.6


class Normalisation(NamedTuple):
    mean: Sequence[float]
    std: Sequence[float]


IMAGENET = Normalisation((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
DIGITS = Normalisation((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))


class Inputs:
    """Feature rows. They live on the device if they fit, and otherwise stream from their file."""

    inference_batch = 4096

    def __init__(self, rows: np.ndarray, device: torch.device) -> None:
        self.device = device
        with warnings.catch_warnings(action="ignore"):  # a read-only map, and never written
            self.rows = torch.from_numpy(rows)
        if device.type == "cuda" and rows.nbytes < RESIDENT_SHARE * torch.cuda.mem_get_info()[0]:
            self.rows = self.rows.to(device)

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
        self,
        rows: np.ndarray,
        device: torch.device,
        settings: TrainSettings,
        normalisation: Normalisation | None = None,
    ) -> None:
        super().__init__(rows, device)
        self.crop, self.augment = settings.crop, settings.augment
        default = DIGITS if settings.backbone in DIGIT_NETWORKS else IMAGENET
        values = 255 * torch.tensor(normalisation or default, device=device)
        self._mean, self._std = values.view(2, 3, 1, 1)
        # A CPU is fastest while a batch's activations stay in its cache.
        pixels = 224 * 224 * (128 if device.type == "cuda" else 8)
        self.inference_batch = max(4, pixels // self.crop**2)

    def for_training(self, indices: Tensor) -> Tensor:
        return self._normalised(augmented(self._take(indices), self.crop, self.augment))

    def plain(self, indices: Tensor) -> Tensor:
        return self._normalised(centre_crop(self._take(indices), self.crop))

    def _normalised(self, images: Tensor) -> Tensor:
        return images.sub_(self._mean).div_(self._std).contiguous(memory_format=torch.channels_last)


def frozen_features(backbone: nn.Module, images: Images, compute: Compute) -> Iterator[np.ndarray]:
    """A frozen backbone's features of the centre crops, batch by batch, in half precision."""
    for batch in images.batches():
        with torch.no_grad(), compute.autocast():
            features = backbone(batch)
        yield features.half().cpu().numpy()
