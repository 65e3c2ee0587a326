"""Any timm model as a feature extractor, loaded from safetensors and never from a pickle."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from pydantic import Field
from safetensors import SafetensorError
from safetensors.torch import load_file
from timm.models import PretrainedCfg
from torch import Tensor, nn

from mldan.checksums import file_digest
from mldan.errors import UserError
from mldan.models.network import Encoder
from mldan.plan.settings import TrainSettings
from mldan.plan.strict import Strict, parse
from mldan.train.inputs import Images, Normalisation

WEIGHTS_FILE = "model.safetensors"
LARGEST_DEFAULT_SIZE = 224


class Recipe(Strict):
    """All that is needed to build the backbone again and to prepare its input."""

    name: str
    size: int = Field(ge=16, le=1024)
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    pretrained_sha256: str

    def images(self, rows: np.ndarray, device: torch.device, augment: str = "none") -> Images:
        settings = TrainSettings.model_validate(
            {"resize": self.size, "crop": self.size, "augment": augment}
        )
        return Images(rows, device, settings, Normalisation(self.mean, self.std))


class Pretrained(NamedTuple):
    recipe: Recipe
    file: Path

    def encoder(self) -> Encoder:
        try:
            weights = load_file(self.file)
        except SafetensorError as error:
            raise UserError(
                f"{self.file} is not a whole safetensors file ({error}). Pickled weights "
                "(.pth, .bin) are never opened, because they can run code."
            ) from None
        if not weights:  # timm would download others in their place
            raise UserError(f"{self.file} holds no tensors.")
        return build(self.recipe, weights)


def find(name: str, size: int | None, weights: Path | None) -> Pretrained:
    """The named model's recipe, and its weights: the given file, or else the hub's."""
    name = name.removeprefix("hf-hub:").removeprefix("hf_hub:").removeprefix("timm/")
    config = _config(name)
    file = weights or _download(name, config.hf_hub_id)
    values = {
        "name": name,
        "size": min(config.input_size[-1], LARGEST_DEFAULT_SIZE) if size is None else size,
        "mean": config.mean,
        "std": config.std,
        "pretrained_sha256": file_digest(file),
    }
    return Pretrained(parse(Recipe, values, name), file)


def build(recipe: Recipe, weights: dict[str, Tensor] | None = None) -> Encoder:
    """The backbone up to its pooled feature: with pretrained `weights`, or ready for others."""
    try:
        body = _create(recipe, weights)
        with torch.no_grad():
            width = body(torch.zeros(1, 3, recipe.size, recipe.size)).shape[1]
    except (RuntimeError, AssertionError, KeyError, ValueError) as error:
        raise UserError(
            f"{recipe.name} cannot be built for {recipe.size} px with these weights: "
            f"{str(error)[:300]}"
        ) from None
    if weights is not None:
        _check_taken(recipe, body, weights)
    return Encoder(body, width)


def _config(name: str) -> PretrainedCfg:
    # A prefix such as `local-dir:` would make timm read a file of its own choice.
    with suppress(RuntimeError):  # a known architecture with an unknown tag
        if ":" not in name and timm.is_model(name) and (config := timm.get_pretrained_cfg(name)):
            return config
    raise UserError(
        f"timm has no model '{name}'. `timm.list_pretrained()` lists the names, "
        "such as resnet18.tv_in1k."
    )


def _create(recipe: Recipe, weights: dict[str, Tensor] | None) -> nn.Module:
    # Only models that are built for one input size, as transformers are, accept `img_size`.
    size = recipe.size if _config(recipe.name).fixed_input_size else None
    return timm.create_model(
        recipe.name,
        pretrained=weights is not None,
        # A copy, since timm removes the classifier from it.
        pretrained_cfg_overlay={"state_dict": dict(weights or {})},
        num_classes=0,
        img_size=size,
    ).eval()


def _check_taken(recipe: Recipe, body: nn.Module, weights: dict[str, Tensor]) -> None:
    """Without its classifier timm loads leniently, and would leave a mismatch untrained."""
    parameters = dict(body.named_parameters())
    if parameters.keys() <= weights.keys():
        return
    # timm renames the tensors of older files. One that it did not load is random each time.
    again = _create(recipe, weights).named_parameters()
    if missing := [key for key, value in again if not torch.equal(value, parameters[key])]:
        raise UserError(
            f"these are not timm's weights of {recipe.name}: {len(missing)} tensors are missing, "
            f"such as {missing[0]}."
        )


def _download(name: str, repository: str | None) -> Path:
    advice = "Give a safetensors file of its weights with --weights."
    if not repository:
        raise UserError(f"{name} has no weights on huggingface.co. {advice}")
    # A copy on this machine is used without asking the network.
    if isinstance(kept := try_to_load_from_cache(repository, WEIGHTS_FILE), str):
        return Path(kept)
    try:
        return Path(hf_hub_download(repository, WEIGHTS_FILE))
    except OSError as error:
        raise UserError(
            f"could not download {WEIGHTS_FILE} of {repository} from huggingface.co "
            f"({type(error).__name__}). {advice}"
        ) from None
