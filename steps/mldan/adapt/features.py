"""From image files to what a network takes: a backbone's features, or the pixels themselves."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from mldan.adapt.backbone import Recipe
from mldan.adapt.cache import FeatureCache
from mldan.adapt.pictures import Picture, decoded
from mldan.console import progress
from mldan.errors import UserError
from mldan.models.network import Encoder
from mldan.train.compute import Compute
from mldan.train.inputs import frozen_features

BATCHES_IN_A_CHUNK = 8


def extract(
    trunk: Encoder, recipe: Recipe, pictures: Sequence[Picture], compute: Compute
) -> Iterator[tuple[Sequence[Picture], np.ndarray]]:
    """Some pictures at a time, with their features in half precision."""
    trunk = compute.place(trunk).eval()
    shape = (recipe.size, recipe.size, 3)
    batch = recipe.images(np.empty((0, *shape), np.uint8), compute.device).inference_batch
    chunk, pixels = batch * BATCHES_IN_A_CHUNK, decoded(pictures, recipe.size)
    with progress("Computing features", len(pictures), "image") as bar:
        for start in range(0, len(pictures), chunk):
            part = pictures[start : start + chunk]
            # Rounding depends on a batch's shape. With every batch full, an image has the same
            # features whatever it is predicted with.
            rows = np.zeros((len(part) + -len(part) % batch, *shape), np.uint8)
            rows[: len(part)] = list(islice(pixels, len(part)))
            batches = frozen_features(trunk, recipe.images(rows, compute.device), compute)
            features = np.concatenate(list(batches))[: len(part)]
            if not np.isfinite(features).all():
                raise UserError(f"{recipe.name} gives features that are not finite.")
            yield part, features
            bar.update(len(part))


def cached_features(
    trunk: Encoder,
    recipe: Recipe,
    pictures: Sequence[Picture],
    compute: Compute,
    cache: FeatureCache,
) -> np.ndarray:
    """What is new is stored as it comes, so an interrupted command loses little."""
    known = cache.known()
    new = {picture.digest: picture for picture in pictures if picture.digest not in known}
    for part, features in extract(trunk, recipe, list(new.values()), compute):
        cache.add([picture.digest for picture in part], features)
    return cache.read([picture.digest for picture in pictures])


def pixel_rows(pictures: Sequence[Picture], size: int, folder: Path) -> np.ndarray:
    """All images decoded, in a nameless file that vanishes with the process."""
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryFile(dir=folder) as file,
        progress("Decoding images", len(pictures), "image") as bar,
    ):
        for pixels in decoded(pictures, size):
            file.write(pixels.tobytes())
            bar.update()
        file.flush()
        return np.memmap(file, np.uint8, "r", shape=(len(pictures), size, size, 3))
