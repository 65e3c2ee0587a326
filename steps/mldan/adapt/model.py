"""An adapted model: one safetensors file that predicts without the training data or a network."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from mldan.adapt import backbone
from mldan.adapt.options import MODEL_FILE, Device
from mldan.adapt.predictions import Prediction, listed
from mldan.cards import usable_device
from mldan.errors import UserError
from mldan.images.check import blanks, check, deep_values, scaled
from mldan.images.decode import Span
from mldan.images.find import images_in
from mldan.images.spans import spans_for_model
from mldan.methods.base import method_class
from mldan.models.backbones import adapter, build_backbone
from mldan.models.network import Encoder, Network
from mldan.models.tensor_files import Damaged, read_tensors, write_tensors
from mldan.plan.settings import method_settings
from mldan.plan.strict import Strict, parse
from mldan.train.compute import Compute
from mldan.train.device import choose_device, has_bf16
from mldan.train.inputs import Inputs
from mldan.train.predict import predict

# Format 2 added `spans` and a checksum.
FORMAT = 2
ON_CPU = Compute(torch.device("cpu"), bf16=False)


class Description(Strict):
    """What the model's file says of itself."""

    version: int = FORMAT
    classes: tuple[str, ...] = Field(min_length=2)
    backbone: backbone.Recipe
    spans: dict[str, Span] | None = None
    precision: Literal["bf16", "fp32"]
    method: str
    settings: dict[str, Any]


class Seen(NamedTuple):
    """What the layers above the backbone make of its features."""

    embedding: np.ndarray
    probabilities: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return self.probabilities.argmax(1)


def look(top: Network, features: np.ndarray) -> Seen:
    embedding, logits = predict(top, Inputs(features, ON_CPU.device), ON_CPU)
    return Seen(embedding.numpy(), logits.softmax(1).numpy())


def above_backbone(network: Network) -> Network:
    """The rest of a fine-tuned network, which takes features as a frozen backbone's does."""
    return Network(Encoder(nn.Identity(), network.encoder.width), network.neck, network.head)


class Model(nn.Module):
    def __init__(self, description: Description, trunk: Encoder, top: Network) -> None:
        super().__init__()
        self.description, self.trunk, self.top = description, trunk, top

    @property
    def classes(self) -> Sequence[str]:
        return self.description.classes

    def predict(
        self, images: str | PathLike[str], *, device: Device = "auto", skip_unreadable: bool = False
    ) -> list[Prediction]:
        """A label for one image file, or for each image below a folder."""
        given = Path(images)
        root, paths = (given.parent, [given]) if given.is_file() else (given, images_in(given))
        pictures = check(paths, skip_unreadable).pictures(paths)
        if not pictures:
            raise UserError(f"{given} holds no readable images.")
        blanks(pictures, given)
        pictures = scaled(pictures, spans_for_model(self.description.spans, deep_values(pictures)))
        chosen = choose_device(usable_device(device))
        compute = Compute(chosen, self.description.precision == "bf16" and has_bf16(chosen))
        parts = self.description.backbone.features(self.trunk, pictures, compute)
        seen = look(self.top, np.concatenate(list(parts)))
        return listed(root, pictures, seen.probabilities, self.classes)

    def forward(self, pixels: Tensor) -> Tensor:
        """(N, size, size, 3) RGB bytes to each class's probability."""
        recipe = self.description.backbone
        mean, std = torch.tensor([recipe.mean, recipe.std], device=pixels.device)
        images = ((pixels.float() / 255 - mean) / std).permute(0, 3, 1, 2)
        return self.top(self.trunk(images)).softmax(1)

    def export_onnx(self, file: str | PathLike[str]) -> None:
        from mldan.adapt.export import export_onnx

        export_onnx(self, Path(file))

    def save(self, file: Path) -> None:
        write_tensors(file, self.state_dict(), self.description.model_dump(mode="json"))


def load(folder: str | PathLike[str]) -> Model:
    """The model that `adapt` wrote to this folder."""
    file = Path(folder) if Path(folder).is_file() else Path(folder) / MODEL_FILE
    if not file.is_file():
        raise UserError(f"{file} does not exist. Give a folder that `mldan adapt` wrote.")
    try:
        tensors, about = read_tensors(file)
    except Damaged:
        raise UserError(f"{file} is damaged, or is not a model of `mldan adapt`.") from None
    if (version := about.get("version")) not in (1, FORMAT):
        raise UserError(
            f"{file} has format {version}, and this mldan reads up to format {FORMAT}. "
            "Use the version of mldan that wrote it."
        )
    description = parse(Description, about, f"{file} is not a model of `mldan adapt`")
    settings = parse(method_settings(description.method), description.settings, file)
    trunk = build_backbone(description.backbone.name, description.backbone.size)
    network = method_class(description.method).build_network(
        adapter(trunk.width, settings.adapter) if settings.frozen else trunk,
        len(description.classes),
        settings,
    )
    model = Model(description, trunk, network if settings.frozen else above_backbone(network))
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise UserError(f"{file} does not fit its description: {str(error)[:300]}") from None
    return model.eval()
