import bz2
import gzip
import io
import struct

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from data.samples import as_folder, as_parquet, as_zip, contents
from mldan.datasets import arrays
from mldan.datasets.prepare import add
from mldan.errors import UserError

DIGITS = np.arange(10)
RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(256, size=(10, 28, 28), dtype=np.uint8)
COLOUR = RANDOM.integers(256, size=(10, 32, 32, 3), dtype=np.uint8)
USPS = RANDOM.integers(-1000, 1001, size=(10, 256)) / 1000


@pytest.fixture(autouse=True)
def small_digits(revise):
    revise("digits", each={"images": 10, "test_images": 10, "reference": None})


def mnist(images=GREY):
    return {
        f"{split}-{name}": content
        for split in ("train", "t10k")
        for name, content in {
            "images-idx3-ubyte": struct.pack(">4i", 2051, 10, 28, 28) + images.tobytes(),
            "labels-idx1-ubyte": struct.pack(">2i", 2049, 10) + bytes(range(10)),
        }.items()
    }


def svhn():
    file = io.BytesIO()
    savemat(file, {"X": COLOUR.transpose(1, 2, 3, 0), "y": np.array([[10, *range(1, 10)]]).T})
    return dict.fromkeys(["train_32x32.mat", "test_32x32.mat"], file.getvalue())


def usps_forms():
    def lines(label, value):
        return "".join(
            " ".join([label(digit), *(value(i, v) for i, v in enumerate(row, 1))]) + " \n"
            for digit, row in enumerate(USPS)
        ).encode()

    table = gzip.compress(lines(lambda d: f"{d}.0000", lambda i, v: f"{v:.3f}"))
    libsvm = bz2.compress(lines(lambda d: str(d + 1), lambda i, v: f"{i}:{v:.6f}"))
    hdf5 = io.BytesIO()
    with h5py.File(hdf5, "w") as file:
        for split in ("train", "test"):
            file[f"{split}/data"] = (USPS.astype(np.float32) + 1) / 2
            file[f"{split}/target"] = DIGITS
    return [
        {"zip.train.gz": table, "zip.test.gz": table},
        {"usps.bz2": libsvm, "usps.t.bz2": libsvm},
        {"usps.h5": hdf5.getvalue()},
    ]


def by_digit(study, code, size):
    order = arrays.labels(study, "digits", code, "test").argsort()
    return arrays.images(study, "digits", code, "test", size)[order]


def encoded(pixels, kind):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def test_mnist_and_svhn_keep_their_pixels_and_labels(study, tmp_path):
    zipped = {f"MNIST/raw/{name}.gz": gzip.compress(data) for name, data in mnist().items()}
    add(study, "digits", as_zip(tmp_path / "a.zip", mnist() | zipped | svhn()))
    assert (by_digit(study, "M", 28) == GREY[..., None]).all()
    assert (by_digit(study, "S", 32) == COLOUR).all()
    assert arrays.has_test_split(study, "digits", "M")


def test_every_form_of_usps_is_stored_alike(new_study, tmp_path):
    stored = []
    for index, files in enumerate(usps_forms()):
        study = new_study(f"study{index}")
        add(study, "digits", as_folder(tmp_path / f"form{index}", files))
        stored.append(contents(study.data_dir))
    assert stored[0] == stored[1] == stored[2]
    expected = (USPS.reshape(10, 16, 16, 1) + 1) * 127.5
    assert abs(by_digit(study, "U", 16) - expected).max() < 0.501


def test_a_parquet_copy_is_stored_like_the_original(new_study, tmp_path):
    pytest.importorskip("pyarrow")
    original, copy = new_study("original"), new_study("copy")
    add(original, "digits", as_folder(tmp_path / "idx", mnist()))
    columns = {"image": [encoded(pixels, "PNG") for pixels in GREY], "label": list(range(10))}
    for split in ("train", "test"):
        as_parquet(tmp_path / f"{split}-00000-of-00001.parquet", columns, {})
    add(copy, "digits", tmp_path)
    assert contents(copy.data_dir) == contents(original.data_dir)


def test_a_jpeg_repack_is_taken_with_a_warning(study, tmp_path, capsys):
    files = {}
    for split in ("train", "test"):
        names = [f"mnist_{split}_image/{9 - digit}.jpg" for digit in DIGITS]
        files |= {names[d]: encoded(np.full((28, 28), 20 * d, np.uint8), "JPEG") for d in DIGITS}
        rows = "".join(f"{name} {digit}\n" for digit, name in enumerate(names))
        files[f"image_list/mnist_{split}.txt"] = rows.encode()
    add(study, "digits", as_folder(tmp_path / "repack", files))
    assert by_digit(study, "M", 1)[:, 0, 0, 0].tolist() == pytest.approx(20 * DIGITS, abs=1)
    assert "lossy" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (dict(list(mnist().items())[:3]), "t10k-labels-idx1-ubyte is missing"),
        (mnist(GREY[:9]), "train-images-idx3-ubyte .*cut off"),
        ({"usps.h5": b"junk"}, r"usps\.h5 is cut off"),
        ({"usps.bz2": b"junk"}, r"usps\.bz2 is cut off"),
        (dict.fromkeys(svhn(), b"junk"), r"32x32\.mat is cut off"),
        ({"usps_28x28.pkl": b"junk"}, "a pickle can run code"),
        (mnist() | {f"Fashion/{k}": v for k, v in mnist(~GREY).items()}, "differ"),
    ],
)
def test_bad_files_are_refused_by_name(study, tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        add(study, "digits", as_folder(tmp_path / "bad", files))
    assert not study.data_dir.exists()
