"""The pretrained backbone that a user chose, and how images are prepared for it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from mldan.errors import UserError
from mldan.files import file_digest
from mldan.images.check import Picture, decoded
from mldan.models.backbones import build_backbone
from mldan.models.network import Encoder
from mldan.models.timm_models import timm_config
from mldan.models.weights import download_weights, read_weights
from mldan.plan.pretrained import PINS
from mldan.plan.strict import Strict, parse
from mldan.train.compute import Compute
from mldan.train.features import extract
from mldan.train.inputs import View

LARGEST_DEFAULT_SIZE = 224


class Recipe(Strict):
    """All that is needed to build the backbone again and to prepare its input."""

    name: str
    size: int = Field(ge=16, le=1024)
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    pretrained_sha256: str

    @property
    def view(self) -> View:
        return View(self.size, self.mean, self.std)

    def features(
        self, trunk: Encoder, pictures: Sequence[Picture], compute: Compute
    ) -> Iterator[np.ndarray]:
        return extract(trunk, self.view, decoded(pictures, self.size), len(pictures), compute)


class Pretrained(NamedTuple):
    recipe: Recipe
    file: Path

    def encoder(self) -> Encoder:
        weights = read_weights(self.file, self.recipe.pretrained_sha256)
        return build_backbone(self.recipe.name, self.recipe.size, weights)


def find(name: str, size: int | None, weights: Path | None) -> Pretrained:
    """The named timm model's recipe, and its weights: the given file, or else the hub's."""
    name = name.removeprefix("hf-hub:").removeprefix("hf_hub:").removeprefix("timm/")
    config, advice = timm_config(name), "Give a safetensors file of its weights with --weights."
    if not (weights or config.hf_hub_id):
        raise UserError(f"{name} has no weights on huggingface.co. {advice}")
    file = weights or download_weights(config.hf_hub_id or "", advice)
    values = {
        "name": name,
        "size": min(config.input_size[-1], LARGEST_DEFAULT_SIZE) if size is None else size,
        "mean": config.mean,
        "std": config.std,
        "pretrained_sha256": file_digest(file),
    }
    found = Pretrained(parse(Recipe, values, name), file)
    own_size = config.input_size[-1]
    if (
        size is None
        and config.fixed_input_size
        and own_size > found.recipe.size
        and name not in PINS
    ):
        try:
            found.encoder()
        except UserError:  # Only some kinds of model can fit their weights to another size.
            return Pretrained(parse(Recipe, values | {"size": own_size}, name), file)
    return found
