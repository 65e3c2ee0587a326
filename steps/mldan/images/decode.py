"""One image to the square of RGB bytes that every model sees."""

from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps


def resized(image: Image.Image, size: int) -> NDArray[np.uint8]:
    """(size, size, 3) bytes. The aspect ratio is not kept, as in the benchmarks' protocol."""
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit values instead of scaling them.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.asarray(image.convert("RGB").resize((size, size), Image.Resampling.BILINEAR))


def decode(file: Path | IO[bytes], size: int) -> NDArray[np.uint8]:
    with Image.open(file) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return resized(image, size)
