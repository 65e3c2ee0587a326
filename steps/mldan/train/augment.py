"""Crops and flips for a whole batch at once, on its device, with no host synchronisation."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

# The least share of an image that a resized box keeps.
SMALLEST_AREA = {"resized-crop": 0.08, "zoom": 0.5}
ASPECT = 4 / 3
TRIES = 10


def centre_crop(images: Tensor, crop: int) -> Tensor:
    """(N, H, W, 3) bytes to (N, 3, crop, crop) floats in 0..255."""
    start = (images.shape[1] - crop) // 2
    return images[:, start : start + crop, start : start + crop].permute(0, 3, 1, 2).float()


def augmented(images: Tensor, crop: int, kind: str) -> Tensor:
    """As `centre_crop`, but each image gets its own box and, half of the time, a flip."""
    if kind == "none":
        return centre_crop(images, crop)
    count, size, device = len(images), images.shape[1], images.device
    if kind in SMALLEST_AREA:
        sides = (random_sides(count, SMALLEST_AREA[kind], device) * size).round()
    else:
        sides = torch.full((count, 2), float(crop), device=device)
    slack = size - sides
    if kind == "flip":
        corner = (slack / 2).floor()
    else:
        corner = (torch.rand(count, 2, device=device) * (slack + 1)).floor()
    return resample(images, corner, sides, torch.rand(count, device=device) < 0.5, crop)


def random_sides(count: int, smallest: float, device: torch.device) -> Tensor:
    """Width and height as shares of the image: the first of ten draws that fits, else all of it."""
    area = torch.empty(count, TRIES, 1, device=device).uniform_(smallest, 1.0)
    stretch = torch.empty_like(area).uniform_(-math.log(ASPECT), math.log(ASPECT)).exp()
    sides = torch.cat([area * stretch, area / stretch], 2).sqrt()
    sides = F.pad(sides, (0, 0, 0, 1), value=1.0)
    first = (sides.amax(2) <= 1).byte().argmax(1)
    return sides.take_along_dim(first.view(-1, 1, 1), 1).squeeze(1)


def resample(images: Tensor, corner: Tensor, sides: Tensor, flip: Tensor, crop: int) -> Tensor:
    """Each image's box (x, y; width, height; in pixels), resized bilinearly to crop x crop."""
    centres = (torch.arange(crop, device=images.device) + 0.5) / crop
    within = (centres * sides[..., None]).clamp(min=0.5).minimum(sides[..., None] - 0.5)
    x, y = ((corner[..., None] + within) * (2 / images.shape[1]) - 1).unbind(1)
    x = torch.where(flip[:, None], x.flip(1), x)
    grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), 3)
    return F.grid_sample(images.permute(0, 3, 1, 2).float(), grid, align_corners=False)
