"""The golden runs' images and "pretrained" weights, the same on every machine."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import RandomState  # Unlike Generator, its streams never change.
from PIL import ExifTags, Image
from safetensors.torch import save_file

from mldan.datasets.intake import changing, take_in
from mldan.datasets.layouts import Sample
from mldan.models.resnets import resnet
from mldan.plan.catalogue import built_in
from mldan.plan.study import Study

IMAGES, CLASSES = 30, 10
# Under these datasets' names, since only Digits has a test split.
TASKS = {"demo": "Pen-Font", "digits": "M-U"}
SEVERAL_SOURCES = "Pen+PenPhoto-Font"
DOMAINS = {"demo": ["Pen", "Font", "PenPhoto"], "digits": ["M", "U"]}


def store_images(study: Study) -> None:
    for name, codes in DOMAINS.items():
        info, splits = built_in()[name], ["train", "test"] if name == "digits" else ["train"]
        counts = {
            "images": IMAGES,
            "test_images": IMAGES if splits[1:] else None,
            "reference": None,
        }
        domains = {code: info.domains[code].model_copy(update=counts) for code in codes}
        with changing(study, name):
            take_in(study, info.model_copy(update={"domains": domains}), _drawn(codes, splits))


def _drawn(codes: list[str], splits: list[str]) -> Iterator[Sample]:
    random = RandomState(0)
    patterns = random.uniform(0, 130, (CLASSES, 4, 5, 3)).repeat(6, 1).repeat(6, 2)
    for shift, domain in enumerate(codes):
        for split in splits:
            for number in range(IMAGES):
                pixels = (
                    patterns[number % CLASSES] + random.uniform(0, 90, (24, 30, 3)) + 30 * shift
                )
                file = _file(pixels.astype(np.uint8), number)
                yield Sample(domain, split, str(number % CLASSES), file)


def _file(pixels: np.ndarray, number: int) -> bytes:
    """Lossless and uncompressed. The first few are grey, transparent, deep and sideways."""
    image, exif, file = Image.fromarray(pixels), Image.Exif(), io.BytesIO()
    if number == 0:
        image = image.convert("L")
    elif number == 1:
        image.putalpha(Image.fromarray(255 - pixels[..., 0] // 2))
    elif number == 2:
        image = Image.fromarray(pixels[..., 0].astype(np.uint16) * 257)
    elif number == 3:
        exif[ExifTags.Base.Orientation] = 6
    image.save(file, "PNG", exif=exif, compress_level=0)
    return file.getvalue()


def write_weights(path: Path) -> None:
    random, tensors = RandomState(0), resnet("resnet18").body.state_dict()
    for name, tensor in tensors.items():
        if tensor.dim() == 4:
            values = random.standard_normal(tensor.shape) * (2 / tensor[0].numel()) ** 0.5
        elif name.endswith(("weight", "running_var")):
            values = random.uniform(0.5, 1, tensor.shape)
        else:
            values = random.uniform(0, 0.2, tensor.shape)
        tensor.copy_(torch.tensor(values))
    save_file(tensors, path)
