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
from mldan.adapt.judge import Drift, Judge
from mldan.adapt.options import MODEL_FILE, UNKNOWN, Device
from mldan.adapt.predictions import Prediction, listed
from mldan.cards import usable_device
from mldan.errors import UserError
from mldan.files import atomic
from mldan.images.check import Picture, blanks, check, deep_values, scaled
from mldan.images.decode import Span
from mldan.images.find import images_in
from mldan.images.spans import spans_for_model
from mldan.methods.base import Method
from mldan.models.backbones import adapter
from mldan.models.network import Encoder, Network
from mldan.models.tensor_files import Damaged, read_tensors, tensor_bytes
from mldan.plan.settings import TrainSettings, method_names, method_settings, own_file
from mldan.plan.strict import Strict, parse
from mldan.train.augment import centre_crop
from mldan.train.compute import Compute
from mldan.train.device import choose_device, has_bf16
from mldan.train.inputs import Inputs
from mldan.train.lookup import find_method
from mldan.train.predict import predict

# Format 2 added `spans`, the judge and a checksum.
FORMAT = 2
ON_CPU = Compute(torch.device("cpu"), bf16=False, graphs=True)
POINTS_PER_DOMAIN = 200


class Description(Strict):
    """What the model's file says of itself."""

    version: int = FORMAT
    classes: tuple[str, ...] = Field(min_length=2)
    backbone: backbone.Recipe
    spans: dict[str, Span] | None = None
    # Whether an image of no known class gets the label `unknown`.
    unknown: bool = False
    precision: Literal["bf16", "fp32"]
    method: str
    # For a study's own method: one of ours with the same layers, or empty for the plain ones.
    layers_of: str | None = None
    settings: dict[str, Any]


class Seen(NamedTuple):
    """What the layers above the backbone make of its features."""

    # Of the images that the report draws. They are in the order of their digests: a random sample.
    embedding: np.ndarray
    logits: Tensor

    @property
    def labels(self) -> np.ndarray:
        return self.logits.argmax(1).numpy()

    @property
    def probabilities(self) -> np.ndarray:
        """Before calibration."""
        return self.logits.softmax(1).numpy()


class Batch(NamedTuple):
    """What a model makes of some images. One without a judge tells neither drift nor novelty."""

    predictions: list[Prediction]
    drift: Drift | None
    # How many images look like no known class.
    novel: int
    pictures: list[Picture]
    # For each of those, the number of its label.
    labels: np.ndarray


def look(top: Network, features: np.ndarray) -> Seen:
    embedding, logits = predict(top, Inputs(features, ON_CPU.device), ON_CPU)
    return Seen(embedding[:POINTS_PER_DOMAIN].clone().numpy(), logits)


def above_backbone(network: Network) -> Network:
    """The rest of a fine-tuned network, which takes features as a frozen backbone's does."""
    return Network(Encoder(nn.Identity(), network.encoder.width), network.neck, network.head)


class Model(nn.Module):
    def __init__(self, description: Description, trunk: Encoder, top: Network) -> None:
        super().__init__()
        self.description, self.trunk, self.top = description, trunk, top
        self.judge: Judge | None = None

    @property
    def classes(self) -> Sequence[str]:
        """The labels that it gives."""
        return self.description.classes + (UNKNOWN,) * self.description.unknown

    def predict(
        self, images: str | PathLike[str], *, device: Device = "auto", skip_unreadable: bool = False
    ) -> list[Prediction]:
        """A label for one image file, or for each image below a folder."""
        return self.examine(images, device=device, skip_unreadable=skip_unreadable).predictions

    def examine(
        self, images: str | PathLike[str], *, device: Device = "auto", skip_unreadable: bool = False
    ) -> Batch:
        """The same, and whether the images are still like those that the model saw."""
        given, chosen = Path(images), choose_device(usable_device(device))
        root, paths = (given.parent, [given]) if given.is_file() else (given, images_in(given))
        pictures = check(paths, skip_unreadable).pictures(paths)
        if not pictures:
            raise UserError(f"{given} holds no readable images.")
        blanks(pictures, given)
        pictures = scaled(pictures, spans_for_model(self.description.spans, deep_values(pictures)))
        compute = Compute(chosen, self.description.precision == "bf16" and has_bf16(chosen))
        parts = self.description.backbone.features(self.trunk, pictures, compute)
        return self.batch(root, pictures, np.concatenate(list(parts)))

    def batch(self, root: Path, pictures: list[Picture], features: np.ndarray) -> Batch:
        rows, logits = torch.tensor(features, dtype=torch.float32), look(self.top, features).logits
        probabilities = self.believed(rows, logits).numpy()
        drift, novel = None, 0
        if self.judge:
            drift = self.judge.drift(rows, logits.argmax(1))
            novel = int((self.judge.known(rows, logits.argmax(1)) < 0.5).sum())
        predictions = listed(root, pictures, probabilities, self.classes)
        return Batch(predictions, drift, novel, pictures, probabilities.argmax(1))

    def believed(self, features: Tensor, logits: Tensor) -> Tensor:
        """The chance of each of `classes`. What a row lacks to 1 is that of no known class."""
        if self.judge is None:
            return logits.softmax(1)
        return self.judge(features, logits)[:, : len(self.classes)]

    def forward(self, pixels: Tensor) -> Tensor:
        """(N, size, size, 3) RGB bytes to each class's probability."""
        recipe = self.description.backbone
        mean, std = torch.tensor([recipe.mean, recipe.std], device=pixels.device)[..., None, None]
        features = self.trunk((centre_crop(pixels, recipe.view.crop) / 255 - mean) / std)
        return self.believed(features, self.top(features))

    def export_onnx(self, file: str | PathLike[str]) -> None:
        from mldan.adapt.export import export_onnx

        export_onnx(self, Path(file))

    def as_bytes(self) -> bytes:
        return tensor_bytes(self.state_dict(), self.description.model_dump(mode="json"))

    def save(self, file: Path) -> None:
        with atomic(file) as scratch:
            scratch.write_bytes(self.as_bytes())


def load(folder: str | PathLike[str]) -> Model:
    """The model that `adapt`, or `train --out`, wrote to this folder."""
    file = Path(folder) if Path(folder).is_file() else Path(folder) / MODEL_FILE
    if not file.is_file():
        raise UserError(
            f"{file} does not exist. Give a folder that `mldan adapt` or `train` wrote."
        )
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
    method, settings = _layers(description, file)
    trunk = description.backbone.build()
    network = method.build_network(
        adapter(trunk.width, settings.adapter) if settings.frozen else trunk,
        len(description.classes),
        settings,
    )
    model = Model(description, trunk, network if settings.frozen else above_backbone(network))
    if any(name.startswith("judge.") for name in tensors):
        model.judge = Judge(len(description.classes), trunk.width)
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise UserError(f"{file} does not fit its description: {str(error)[:300]}") from None
    return model.eval()


def _layers(description: Description, file: Path) -> tuple[type[Method[Any]], TrainSettings]:
    name = description.method if description.layers_of is None else description.layers_of
    if name and name not in method_names() and not own_file(name):
        raise UserError(
            f"{file} has the layers of an unknown method, '{name}'. Run this command in "
            "the study whose methods/ folder has it, or export the model to ONNX there."
        )
    kind = method_settings(name) if name else TrainSettings
    values = {k: v for k, v in description.settings.items() if k in kind.model_fields}
    return find_method(name) if name else Method, parse(kind, values, file)
