"""What one look at an image tells: enough to scale it, to find its copies and to call it blank."""

import json
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError

from mldan.images.decode import FULL_SPAN, MOST_PIXELS, eight_bit, upright
from mldan.images.spans import Values

GREY, COLOUR = 32, 4
LOSSLESS = {"PNG", "BMP", "PPM", "TIFF"}


class Facts(NamedTuple):
    pixels: int
    lossless: bool
    # None unless it has more than 8 bits.
    values: Values | None
    blank: bool
    # GREY x GREY bytes, then COLOUR x COLOUR x 3.
    thumbnail: bytes

    def stored(self) -> bytes:
        return json.dumps(self[:-1]).encode() + b"\n" + self.thumbnail

    @classmethod
    def restored(cls, stored: bytes) -> "Facts":
        about, _, thumbnail = stored.partition(b"\n")
        pixels, lossless, values, blank = json.loads(about)
        return cls(pixels, lossless, values and Values(*values), blank, thumbnail)


def examine(file: Path | IO[bytes]) -> Facts | str:
    """Or why it cannot be used. It is read as the decoder reads it, so what passes decodes."""
    try:
        with Image.open(file) as opened:
            pixels, lossless = opened.width * opened.height, opened.format in LOSSLESS
        image = upright(file, enough=8 * GREY)
        values = Values.of(image) if isinstance(image, np.ndarray) else None
        # A deep image by its own range, since its set's is not known yet.
        varies = values and values.high > values.low
        rgb = eight_bit(image, values[1:] if values and varies else FULL_SPAN)
    except Image.DecompressionBombError:
        return f"larger than the limit of {MOST_PIXELS // 10**6} million pixels"
    except UnidentifiedImageError:
        return "not an image"
    except MemoryError:
        raise
    except Exception as error:  # Each of Pillow's decoders fails in a way of its own.
        return f"damaged ({error})"
    small = rgb.resize((GREY, GREY), Image.Resampling.BILINEAR)
    colours = small.resize((COLOUR, COLOUR), Image.Resampling.BOX)
    blank = all(np.ptp(band) <= 1 for band in rgb.getextrema())
    return Facts(pixels, lossless, values, blank, small.convert("L").tobytes() + colours.tobytes())
