"""Checking image files before any long work starts, and decoding them."""

import warnings
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from mldan.console import progress, say
from mldan.errors import UserError
from mldan.files import file_digest
from mldan.images.decode import decode
from mldan.machine import in_threads

# Decoding one takes about a gigabyte.
MOST_PIXELS = 80_000_000

register_heif_opener()
# Odd EXIF blocks do no harm, and the size is checked here.
warnings.filterwarnings("ignore", module="PIL")


class Picture(NamedTuple):
    path: Path
    digest: str


class Checked(NamedTuple):
    digests: dict[Path, str]
    faults: dict[Path, str]

    def pictures(self, paths: Sequence[Path]) -> list[Picture]:
        """The readable ones, in the order of their content: names cannot affect any result."""
        found = (Picture(path, self.digests[path]) for path in paths if path in self.digests)
        return sorted(found, key=lambda picture: picture.digest)


def check(paths: Sequence[Path], skip_unreadable: bool, sound: Container[str] = ()) -> Checked:
    """Read every file. Those whose digest is in `sound` were decoded before."""

    def examine(path: Path) -> tuple[str, str | None]:
        try:
            digest = file_digest(path)
        except (OSError, ValueError) as error:  # or a listed name that no file could have
            return "", getattr(error, "strerror", None) or str(error)
        return digest, None if digest in sound else _fault(path)

    checked = Checked({}, {})
    with progress("Checking images", len(paths), "image") as bar:
        for path, (digest, fault) in zip(paths, in_threads(examine, paths), strict=True):
            if fault:
                checked.faults[path] = fault
            else:
                checked.digests[path] = digest
            bar.update()
    if checked.faults:
        lines = "".join(f"\n  {path}: {fault}" for path, fault in checked.faults.items())
        listed = f"{len(checked.faults)} image(s) cannot be used:{lines}"
        if not skip_unreadable:
            raise UserError(f"{listed}\nRepair or remove them, or add --skip-unreadable.")
        say(f"Warning: {listed}\nThey are left out.")
    return checked


def decoded(pictures: Sequence[Picture], size: int) -> Iterator[np.ndarray]:
    def one(picture: Picture) -> np.ndarray:
        try:
            return decode(picture.path, size)
        except Exception as error:  # Each of Pillow's decoders fails in a way of its own.
            raise UserError(f"{picture.path} cannot be decoded: {error}") from None

    return in_threads(one, pictures)


def _fault(path: Path) -> str | None:
    too_large = f"larger than the limit of {MOST_PIXELS // 10**6} million pixels"
    try:
        with Image.open(path) as image:
            if image.width * image.height > MOST_PIXELS:
                return too_large
            image.draft(None, (1, 1))  # A JPEG is still read to its end, but much faster.
            image.load()
    except Image.DecompressionBombError:
        return too_large
    except UnidentifiedImageError:
        return "not an image"
    except Exception as error:
        return f"damaged ({error})"
    return None
