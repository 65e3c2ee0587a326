"""Remembering each image's latest features."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Memory(nn.Module):
    """Each target image's latest direction and prediction. It starts with no opinion."""

    directions: Tensor
    predictions: Tensor

    def __init__(self, images: int, width: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("directions", F.normalize(torch.rand(images, width)))
        self.register_buffer("predictions", torch.full((images, classes), 1 / classes))

    @torch.no_grad()
    def remember(self, indices: Tensor, features: Tensor, predictions: Tensor) -> None:
        first = first_copies(indices)
        self.directions.index_copy_(0, indices, F.normalize(features.float())[first])
        self.predictions.index_copy_(0, indices, predictions[first])

    def fill(self, features: Tensor, predictions: Tensor) -> None:
        self.directions.copy_(F.normalize(features))
        self.predictions.copy_(predictions)

    @torch.no_grad()
    def votes(self, indices: Tensor, features: Tensor, neighbours: int) -> Tensor:
        """For each of these images, the summed predictions of its nearest others by cosine."""
        # bf16 would tie the nearest ones.
        with torch.autocast(features.device.type, enabled=False):
            similarity = features.float() @ self.directions.T
        similarity.scatter_(1, indices[:, None], -torch.inf)
        count = max(1, min(neighbours, len(self.directions) - 1))
        return self.predictions[similarity.topk(count).indices].sum(1)


def first_copies(indices: Tensor) -> Tensor:
    """Where each image first stands in the batch. Writing that copy each time leaves no race."""
    return (indices[:, None] == indices).byte().argmax(1)
