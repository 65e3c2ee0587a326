"""The demo dataset: handwritten and printed digits, plain and over photographs.

Any change to what is drawn needs a new `recipe` in the catalogue.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import matplotlib
import numpy as np
from numpy.random import RandomState  # Unlike Generator, its streams never change.
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_digits, load_sample_images

from mldan.datasets.layouts import Sample
from mldan.plan.catalogue import DatasetInfo

SIZE = 64
FONTS = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-BoldOblique", "DejaVuSansMono-Bold"),
    *("DejaVuSerif", "DejaVuSerif-Bold", "DejaVuSerif-BoldItalic"),
    *("STIXGeneralBol", "STIXGeneralBolIta", "cmb10", "cmss10", "cmtt10"),
)


def samples(info: DatasetInfo) -> Iterator[Sample]:
    handwritten = load_digits()
    photos = [Image.fromarray(photo) for photo in load_sample_images().images]
    # The set is ordered by writer, so both handwritten domains draw from one shuffle of it.
    order = RandomState(0).permutation(len(handwritten.target))
    unused = [iter(order[handwritten.target[order] == digit]) for digit in range(10)]
    for seed, (code, domain) in enumerate(info.domains.items(), start=1):
        random = RandomState(seed)
        for index in range(domain.images or 0):
            digit = index % 10
            if code.startswith("Pen"):
                ink = _pen(handwritten.images[next(unused[digit])])
            else:
                ink = _font(digit, random)
            image = _over_photo(ink, photos, random) if code.endswith("Photo") else ink
            file = io.BytesIO()
            image.save(file, "PPM")  # Uncompressed, so no zlib version can alter it.
            yield Sample(code, "train", str(digit), file.getvalue())


def _pen(counts: NDArray[np.float64]) -> Image.Image:
    """Enlarge 8 x 8 ink counts, then sharpen the blur into strokes."""
    small = Image.fromarray((counts * 255 / 16).astype(np.uint8))
    strokes = small.resize((48, 48), Image.Resampling.BICUBIC).point(
        lambda value: min(255, max(0, 3 * (value - 90)))
    )
    ink = Image.new("L", (SIZE, SIZE))
    ink.paste(strokes, (8, 8))
    return ink


def _font(digit: int, random: RandomState) -> Image.Image:
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{random.choice(FONTS)}.ttf")
    font = ImageFont.truetype(file, random.randint(52, 66), layout_engine=ImageFont.Layout.BASIC)
    left, top, right, bottom = font.getbbox(str(digit))
    x = (SIZE - left - right) // 2 + random.randint(-3, 4)
    y = (SIZE - top - bottom) // 2 + random.randint(-3, 4)
    ink = Image.new("L", (SIZE, SIZE))
    ImageDraw.Draw(ink).text((x, y), str(digit), fill=255, font=font)
    return ink.rotate(random.uniform(-10, 10), Image.Resampling.BILINEAR)


def _over_photo(ink: Image.Image, photos: list[Image.Image], random: RandomState) -> Image.Image:
    photo = photos[random.randint(len(photos))]
    x, y = random.randint(photo.width - SIZE), random.randint(photo.height - SIZE)
    ground = photo.crop((x, y, x + SIZE, y + SIZE)).point(lambda value: value * 3 // 5)
    colour = Image.new("RGB", ink.size, tuple(random.randint(190, 256, 3).tolist()))
    return Image.composite(colour, ground, ink)
