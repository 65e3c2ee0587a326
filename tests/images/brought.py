"""Labelled images, laid out and saved in the ways that people bring them."""

import struct

import numpy as np
from PIL import Image

CLASSES, COUNT = ("bars", "corner", "ring"), 24


def picture(number, ground):
    """A bright figure on noise. The number gives its class."""
    random = np.random.default_rng([number, ground])
    y, x = np.mgrid[:48, :48] - np.array([20 + number // 3, 20 + number * 5 % 8])[:, None, None]
    figures = (y // 6 % 2 == 0, (x > 0) & (y > 0), abs(np.hypot(x, y) - 15) < 4)
    pixels = random.integers(ground, ground + 40, (48, 48, 3), dtype=np.uint8)
    pixels[figures[number % 3]] = 235
    return Image.fromarray(pixels)


def label(number):
    return CLASSES[number % 3]


def put(root, place, ground=20, change=lambda image: image, numbers=range(COUNT), **options):
    for n in numbers:
        file = root / place.format(n=n, label=label(n), half=n % 2)
        file.parent.mkdir(parents=True, exist_ok=True)
        change(picture(n, ground)).save(file, **options)


def listing(file, heading, row):
    rows = [row.format(n=n, label=label(n), half=n % 2, marks=_marks(n)) for n in range(COUNT)]
    file.write_text("\n".join(filter(None, [heading, *rows])) + "\n")


def _marks(number):
    return ", ".join(str(int(name == label(number))) for name in CLASSES)


def grey(image):
    return np.asarray(image.convert("L"))


def cut_out(image):
    white = Image.new("RGBA", image.size, "white")
    white.putalpha(Image.fromarray((grey(image) > 200) * np.uint8(255)))
    return white


# Turned on its side, with the resolution given as text.
ODD_EXIF = b"Exif\0\0II*\0" + struct.pack(
    "<IH HHIHH HHI4s I", 8, 2, 274, 3, 1, 6, 0, 282, 2, 3, b"72", 0
)

# Each has the images' places and, if there is a label file, its name, heading and rows.
SOURCES = {
    "folders": ("source/{label}/{n}.png",),
    "sites": ("source/site{half}/{label}/{n}.png",),
    "dated": ("source/2026-01-0{half}/images/{label}/{n}.png",),
    "batches within": ("source/{label}/batch_{half}/{n}.png",),
    "heic": ("source/{label}/{n}.HEIC",),
    "metadata": (
        "source/batch{half}/{n}.png",
        "source/metadata.csv",
        "file_name,label",
        "batch{half}/{n}.png,{label}",
    ),
    "flat with a table": (
        "source/{n}.png",
        "source/_classes.csv",
        "filename, bars, corner, ring",
        "{n}.png, {marks}",
    ),
    "ids": ("train/a{n:03}.jpg", "source.csv", "id,label", "a{n:03},{label}"),
    "ids less their zeros": ("train/{n:03}.jpg", "source.csv", "image_id;species", "{n};{label}"),
    "one-hot": ("train/{n}.jpg", "source.csv", "filename, bars, corner, ring", "{n}.jpg, {marks}"),
    "export": (
        "upload/shot {n}.jpg",
        "source.csv",
        "annotator,choice,id,image",
        "1,{label},{n},/data/upload/shot%20{n}.jpg",
    ),
    "dotted heading": ("train/{n}.png", "source.csv", "file.name,label", "train/{n}.png,{label}"),
}
# Each has the suffix, a change and options of saving.
TARGETS = {
    "float": ("tif", lambda image: Image.fromarray(grey(image) / np.float32(255)), {}),
    "twelve bits": ("tif", lambda image: Image.fromarray(grey(image) * np.uint16(16)), {}),
    "bytes in 32 bits": ("tif", lambda image: Image.fromarray(grey(image).astype(np.int32)), {}),
    "kelvin": ("tif", lambda image: Image.fromarray(grey(image) / np.float32(8) + 280), {}),
    "white on transparent": ("png", cut_out, {}),
    "odd exif": ("jpg", lambda image: image.rotate(90), {"exif": ODD_EXIF, "quality": 95}),
}


def source(root, kind="folders"):
    """Gives what the user would name."""
    place, *table = SOURCES[kind]
    put(root, place)
    if table:
        listing(root / table[0], *table[1:])
    return root / ("source.csv" if "source.csv" in table else "source")


def target(root, kind=None, place="target/{n}"):
    suffix, change, options = TARGETS.get(kind, ("png", lambda image: image, {}))
    put(root, f"{place}.{suffix}", 70, change, **options)
    return root / "target"
