"""The pretrained backbone that a user chose, and how images are prepared for it."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from mldan.adapt.joined import Joined, Mirrored
from mldan.errors import UserError
from mldan.files import file_digest
from mldan.images.check import Picture, decoded
from mldan.models.backbones import build_backbone
from mldan.models.network import Encoder
from mldan.models.timm_models import hub_file, timm_config
from mldan.models.weights import download_weights, read_weights
from mldan.plan.code import digest
from mldan.plan.pretrained import PINS
from mldan.plan.strict import Strict, parse
from mldan.train.compute import Compute
from mldan.train.features import cached_features, extract, feature_cache
from mldan.train.inputs import View

LARGEST_DEFAULT_SIZE = 224


class Recipe(Strict):
    """All that is needed to build the backbone again and to prepare its input."""

    # Of several joined backbones, the names and the checksums have `+` between them.
    name: str
    size: int = Field(ge=16, le=1024)
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    pretrained_sha256: str
    flips: bool = False
    # A study's backbone sees only the centre of an image.
    crop: int | None = Field(None, ge=16, le=1024)

    def build(self, files: Sequence[Path] = ()) -> Encoder:
        """With the pretrained weights in `files`, or ready for others."""
        names, digests = self.name.split("+"), self.pretrained_sha256.split("+")
        weights = [read_weights(*pair) for pair in zip(files, digests, strict=False)]
        parts = [
            build_backbone(name, self.view.crop, each) for name, each in zip_longest(names, weights)
        ]
        trunk = parts[0]
        if len(parts) > 1:
            normals = [(config.mean, config.std) for config in map(timm_config, names)]
            trunk = Encoder(Joined(parts, normals), sum(part.width for part in parts))
        return Encoder(Mirrored(trunk), trunk.width) if self.flips else trunk

    @property
    def view(self) -> View:
        return View(self.crop or self.size, self.mean, self.std)

    def features(
        self, trunk: Encoder, pictures: Sequence[Picture], compute: Compute
    ) -> Iterator[np.ndarray]:
        return extract(trunk, self.view, decoded(pictures, self.size), len(pictures), compute)


class Pretrained(NamedTuple):
    recipe: Recipe
    files: list[Path]

    def encoder(self) -> Encoder:
        return self.recipe.build(self.files)

    def cached_features(
        self,
        pictures: Sequence[Picture],
        compute: Compute,
        cache: Path,
        trunk: Encoder | None = None,
    ) -> np.ndarray:
        recipe = self.recipe
        return cached_features(
            feature_cache(cache, recipe.name, [recipe.model_dump(), digest(__name__)], compute),
            [picture.key for picture in pictures],
            lambda new: recipe.features(
                trunk or self.encoder(), [pictures[n] for n in new], compute
            ),
        )


def find(given: str, size: int | None, weights: Path | None, flips: bool = False) -> Pretrained:
    """The named timm models' recipe, and their weights: the given file, or else the hub's."""
    names = [re.sub(r"^(hf[-_]hub:)?(timm/)?", "", name.strip()) for name in given.split("+")]
    configs = list(map(timm_config, names))
    if weights and len(names) > 1:
        raise UserError("--weights is for one backbone. Joined ones come from huggingface.co.")
    files = [weights] if weights else list(map(_download, names))
    own_size = configs[0].input_size[-1]
    values = {
        "name": "+".join(names),
        "size": min(own_size, LARGEST_DEFAULT_SIZE) if size is None else size,
        "mean": configs[0].mean,
        "std": configs[0].std,
        "pretrained_sha256": "+".join(map(file_digest, files)),
        "flips": flips,
    }
    found = Pretrained(parse(Recipe, values, given), files)
    shrunk = size is None and configs[0].fixed_input_size and own_size > found.recipe.size
    if shrunk and names[0] not in PINS:
        try:
            found.encoder()
        except UserError:  # Only some kinds of model can fit their weights to another size.
            return Pretrained(parse(Recipe, values | {"size": own_size}, given), files)
    return found


def _download(name: str) -> Path:
    advice = "Give a safetensors file of its weights with --weights."
    repository, file = hub_file(name, advice)
    return download_weights(repository, advice, file)
