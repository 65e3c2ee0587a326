"""The digit sets in their published forms. The same pixels give the same digest in each."""

import bz2
import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mldan.console import say
from mldan.datasets import lists, parquet
from mldan.datasets.layouts import Sample
from mldan.datasets.members import Member
from mldan.errors import UserError
from mldan.images.find import is_image

Pixels = NDArray[np.uint8]
Labelled = tuple[Pixels, NDArray[Any]]
DOMAIN_BY_SHAPE = {(28, 28): "M", (16, 16): "U", (32, 32, 3): "S"}


def _idx(content: bytes, magic: int, dimensions: int) -> Pixels:
    found, *shape = np.frombuffer(content, ">u4", 1 + dimensions)
    if found != magic:
        raise ValueError("not an IDX file of this kind")
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def _mnist(images: bytes, labels: bytes) -> Labelled:
    return _idx(images, 2051, 3), _idx(labels, 2049, 1)


def _usps_pixels(shares: NDArray[Any]) -> Pixels:
    """From [0, 1], by way of the original's 2,001 levels, so that every form rounds alike."""
    if not (shares.min() >= 0 and shares.max() <= 1):
        raise ValueError("pixel values are out of range")
    levels = np.rint(shares * 2000).astype(np.int64)
    return ((levels * 255 + 1000) // 2000).astype(np.uint8).reshape(-1, 16, 16)


def _usps_table(content: bytes) -> Labelled:
    table = np.loadtxt(io.BytesIO(content), ndmin=2)
    return _usps_pixels((table[:, 1:] + 1) / 2), table[:, 0]


def _usps_libsvm(content: bytes) -> Labelled:
    from sklearn.datasets import load_svmlight_file

    values, labels = load_svmlight_file(io.BytesIO(content), n_features=256, zero_based=False)
    return _usps_pixels((values.toarray() + 1) / 2), labels - 1


def _usps_hdf5(split: str) -> Callable[[bytes], Labelled]:
    def read(content: bytes) -> Labelled:
        import h5py

        with h5py.File(io.BytesIO(content)) as file:
            return _usps_pixels(file[split]["data"][:]), file[split]["target"][:]

    return read


def _svhn(content: bytes) -> Labelled:
    from scipy.io import loadmat

    arrays = loadmat(io.BytesIO(content))
    return arrays["X"].transpose(3, 0, 1, 2), arrays["y"].ravel() % 10  # 10 stands for 0.


# Each form's domain, and for each split its reader and files (less .gz or .bz2).
Form = dict[str, tuple[Callable[..., Labelled], list[str]]]
FORMS: list[tuple[str, Form]] = [
    (
        "M",
        {
            "train": (_mnist, ["train-images-idx3-ubyte", "train-labels-idx1-ubyte"]),
            "test": (_mnist, ["t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"]),
        },
    ),
    ("U", {split: (_usps_hdf5(split), ["usps.h5"]) for split in ("train", "test")}),
    ("U", {"train": (_usps_table, ["zip.train"]), "test": (_usps_table, ["zip.test"])}),
    ("U", {"train": (_usps_libsvm, ["usps"]), "test": (_usps_libsvm, ["usps.t"])}),
    ("S", {"train": (_svhn, ["train_32x32.mat"]), "test": (_svhn, ["test_32x32.mat"])}),
]
FILES = {name for _, form in FORMS for _, names in form.values() for name in names}
# Forms that are image files: each list of labels, with its domain, its split and their folder.
IMAGE_LISTS = {
    f"{name}_{split}{list_end}.txt": (code, split, f"{name}_{split}{folder_end}")
    for name, code, list_end, folder_end in (
        ("mnist", "M", "", "_image"),
        ("usps", "U", "", "_image"),
        ("mnist_m", "MM", "_labels", ""),
    )
    for split in ("train", "test")
}
IMAGE_FOLDERS = {folder for _, _, folder in IMAGE_LISTS.values()}


def samples(members: Iterable[Member], only: str | None) -> Iterator[Sample]:
    files: dict[str, tuple[bytes, str]] = {}
    images: dict[tuple[str, str], tuple[bytes, str]] = {}
    has_pickle = False
    taken = set()
    for member in members:
        name = member.parts[-1].lower()
        plain = re.sub(r"\.(gz|bz2)$", "", name).replace(".idx", "-idx")
        if plain in FILES or plain in IMAGE_LISTS:
            content = _decompressed(member)
            if files.setdefault(plain, (content, member.shown))[0] != content:
                raise UserError(f"{files[plain][1]} and {member.shown} differ. Supply only one.")
        elif is_image(name) and member.parts[-2] in IMAGE_FOLDERS:
            images[member.parts[-2], name] = member.read(), member.shown
        elif table := re.fullmatch(r"(train|test)\b.*\.parquet", name):
            for sample in _from_parquet(member, table[1]):
                if only in (None, sample.domain):
                    taken.add(sample.domain)
                    yield sample
        has_pickle |= plain.startswith("usps") and plain.endswith(".pkl")

    incomplete = {}
    for code, form in FORMS:
        needed = [name for _, names in form.values() for name in names]
        if code in taken or only not in (None, code) or not files.keys() & needed:
            continue
        if absent := [name for name in needed if name not in files]:
            incomplete[code] = absent
            continue
        taken.add(code)
        for split, (read, names) in form.items():
            yield from _from_arrays(code, split, read, [files[name] for name in names])
    for name, (code, split, folder) in IMAGE_LISTS.items():
        if name in files and code not in taken and only in (None, code):
            if code != "MM":
                say(f"Warning: the images of {name} are lossy JPEG copies, so scores may differ.")
            for image, label in lists.parse(files[name][0]):
                if found := images.get((folder, image)):
                    yield Sample(code, split, str(label), *found)
    for code in sorted(incomplete.keys() - taken):
        raise UserError(
            f"Digits, domain {code}: {', '.join(incomplete[code])} is missing. "
            "Give a folder that holds all the files of both splits."
        )
    if has_pickle and not taken:
        raise UserError(
            "usps_28x28.pkl is refused: a pickle can run code, and this one is resized and split "
            "differently from USPS. Supply usps.h5, usps.bz2 with usps.t.bz2, or zip.train.gz "
            "with zip.test.gz."
        )


def _decompressed(member: Member) -> bytes:
    content, name = member.read(), member.parts[-1].lower()
    try:
        if name.endswith(".gz"):
            return gzip.decompress(content)
        return bz2.decompress(content) if name.endswith(".bz2") else content
    except Exception as error:
        raise UserError(f"{member.shown} is cut off or unreadable ({error})") from None


def _sample(code: str, split: str, label: int, pixels: Pixels) -> Sample:
    """As a Netpbm file: a fixed header and the bare pixels, so no encoder enters the digest."""
    header = b"P%d\n%d %d\n255\n" % (5 if pixels.ndim == 2 else 6, pixels.shape[1], len(pixels))
    return Sample(code, split, str(label), header + pixels.tobytes())


def _from_arrays(
    code: str, split: str, read: Callable[..., Labelled], files: list[tuple[bytes, str]]
) -> Iterator[Sample]:
    try:
        images, labels = read(*(content for content, _ in files))
        if DOMAIN_BY_SHAPE.get(images.shape[1:]) != code or images.dtype != np.uint8:
            raise ValueError(f"images of shape {images.shape[1:]} and type {images.dtype}")
        if len(images) != len(labels):
            raise ValueError(f"{len(images):,} images but {len(labels):,} labels")
    except ImportError:
        raise
    except Exception as error:  # Each library's reader fails in a way of its own.
        shown = " with ".join(shown for _, shown in files)
        raise UserError(f"{shown} is cut off or unreadable ({error})") from None
    for pixels, label in zip(images, labels, strict=True):
        yield _sample(code, split, int(label), pixels)


def _from_parquet(member: Member, split: str) -> Iterator[Sample]:
    for row in parquet.rows(member, ["image", "label"], named=False):
        try:
            pixels = np.asarray(Image.open(io.BytesIO(row["image"])))
            code = DOMAIN_BY_SHAPE[pixels.shape]
        except (OSError, KeyError):
            raise UserError(f"{member.shown} holds images not of MNIST, USPS or SVHN") from None
        yield _sample(code, split, row["label"], pixels)
