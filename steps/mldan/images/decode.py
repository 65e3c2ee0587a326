"""One image to the square of RGB bytes that every model sees."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, PngImagePlugin
from PIL.Image import Transpose

# The values of a deep image that become black and white.
Span = tuple[float, float]
FULL_SPAN: Span = (0, 65535)
MOST_PIXELS = 250_000_000
# A larger JPEG is decoded at a fraction of its size, which spares gigabytes.
MOST_PIXELS_IN_FULL = 80_000_000
# On white, what is this bright all over could not be seen.
NEARLY_WHITE = 216
TURNS = {
    **{2: Transpose.FLIP_LEFT_RIGHT, 3: Transpose.ROTATE_180, 4: Transpose.FLIP_TOP_BOTTOM},
    **{5: Transpose.TRANSPOSE, 6: Transpose.ROTATE_270, 7: Transpose.TRANSVERSE},
    8: Transpose.ROTATE_90,
}

with suppress(ImportError):  # A bare machine that trains on the benchmarks needs no HEIC.
    import pi_heif

    pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MOST_PIXELS // 2  # Pillow refuses from twice this.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
warnings.filterwarnings("ignore", module="PIL")  # Odd EXIF blocks do no harm.


def decode(file: Path | IO[bytes], size: int, span: Span = FULL_SPAN) -> NDArray[np.uint8]:
    """(size, size, 3) bytes. The aspect ratio is not kept, as in the benchmarks' protocol."""
    image = eight_bit(upright(file), span)
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))


def upright(file: Path | IO[bytes], enough: int | None = None) -> Image.Image | np.ndarray:
    """A deep image comes as an array of its values. A JPEG may shrink to `enough` pixels a side."""
    with Image.open(file) as image:
        is_large = image.width * image.height > MOST_PIXELS_IN_FULL
        if least := enough or (2048 if is_large else None):
            image.draft(None, (least, least))
        deep_colour = any("RGB;16" in str(tile.args) for tile in image.tile)
        image.load()
        turn = None
        # Pillow's own `exif_transpose` writes the tags again, and fails on odd ones.
        with suppress(Exception):
            turn = TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        turned = image if turn is None else image.transpose(turn)
    if deep_colour:
        low = _low_bytes(file)
        low = low if turn is None else low.transpose(turn)
        return np.asarray(turned, np.uint16) << 8 | np.asarray(low)
    return np.asarray(turned) if turned.mode.startswith(("I", "F")) else turned


def _low_bytes(file: Path | IO[bytes]) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it gives the low."""
    other = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}

    def swapped(args: Any) -> Any:
        return other[args] if isinstance(args, str) else (other[args[0]], *args[1:])

    with Image.open(file) as image:
        image.tile = [tile._replace(args=swapped(tile.args)) for tile in image.tile]
        image.load()
    return image


def eight_bit(image: Image.Image | np.ndarray, span: Span) -> Image.Image:
    """As RGB, on a ground that it can be seen against."""
    if isinstance(image, np.ndarray):
        # Pillow's own conversion clips deep values instead of scaling them.
        levels = (np.nan_to_num(image.astype(np.float32)) - span[0]) * (256 / (span[1] - span[0]))
        levels = image // 256 if span == FULL_SPAN and image.dtype.kind != "f" else levels
        image = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    layer = image.convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), layer).convert("RGB")
    if np.asarray(on_white).min() < NEARLY_WHITE:
        return on_white
    return Image.alpha_composite(Image.new("RGBA", image.size, "black"), layer).convert("RGB")
