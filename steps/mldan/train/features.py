"""A frozen backbone's features of images, in half precision, and their cache."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from torch import nn

from mldan.cache import ImageCache
from mldan.console import progress
from mldan.errors import UserError
from mldan.models.attention import PlainAttention
from mldan.plan import code
from mldan.train.compute import Compute
from mldan.train.inputs import Images, View
from mldan.train.lanes import side_by_side

BATCHES_IN_A_CHUNK = 16


def extract(
    trunk: nn.Module, view: View, pixels: Iterable[np.ndarray], count: int, compute: Compute
) -> Iterator[np.ndarray]:
    """The features of `count` images, some at a time."""
    trunk, size = compute.place(trunk).eval(), view.inference_batch(compute.device)
    if compute.device.type == "cpu":
        size //= 2  # Several batches are in memory at once.

    def of_batch(part: tuple[np.ndarray, ...]) -> np.ndarray:
        # Rounding depends on a batch's shape. With every batch full, an image has the same
        # features whatever it is computed with.
        rows = np.stack(part + part[:1] * (size - len(part)))
        [batch] = Images(rows, compute.device, view).batches()
        with torch.no_grad(), compute.autocast(), PlainAttention():
            return trunk(batch)[: len(part)].half().cpu().numpy()

    batches = side_by_side(of_batch, batched(pixels, size), compute.device)
    with progress("Computing features", count, "image") as bar:
        for features in map(np.concatenate, batched(batches, BATCHES_IN_A_CHUNK)):
            if not np.isfinite(features).all():
                raise UserError("the backbone gives features that are not finite.")
            yield features
            bar.update(len(features))


def feature_cache(folder: Path, backbone: str, made_with: object, compute: Compute) -> ImageCache:
    """`made_with` is all else that the features depend on: weights, sizes and normalisation."""
    made_by = code.digest(code.LOADER)
    key = code.short_hash([made_with, compute.precision, compute.device.type, made_by], 16)
    return ImageCache(folder / f"{backbone}-{key}.sqlite")


def cached_features(
    cache: ImageCache, digests: Sequence[str], compute: Callable[[list[int]], Iterable[np.ndarray]]
) -> np.ndarray:
    """`compute` is given the places of the images that are new. An interruption loses little."""
    known = cache.read(digests)
    if new := {digest: place for place, digest in enumerate(digests) if digest not in known}:
        names = iter(new)
        for features in compute(list(new.values())):
            found = {next(names): row.tobytes() for row in features}
            cache.add(found.items())
            known |= found
    rows = bytearray().join(known[digest] for digest in digests)
    return np.frombuffer(rows, np.float16).reshape(len(digests), -1)
