"""Ordinary image files, and broken ones."""

import numpy as np
import pytest
from PIL import Image

from mldan.errors import UserError
from mldan.images.check import check, decoded
from mldan.images.find import images_in

UPRIGHT = np.full((32, 32, 3), 200, np.uint8)
UPRIGHT[:16] = 60


def seen(folder):
    paths = images_in(folder)
    (pixels,) = decoded(check(paths, skip_unreadable=False).pictures(paths), 32)
    return pixels.astype(int)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *[("a.JPG", "RGB"), ("a.jpeg", "CMYK"), ("a.jpg", "L"), ("a.png", "P"), ("a.png", "LA")],
        *[("a.webp", "RGBA"), ("a.Bmp", "RGB"), ("a.tif", "CMYK"), ("é 1.HEIC", "RGB")],
        *[("a.png", "I;16"), ("a.tiff", "I;16")],
    ],
)
def test_every_format_gives_the_same_pixels(name, mode, tmp_path):
    wide = Image.fromarray(UPRIGHT[..., 0].astype(np.uint16) * 257)
    image = wide if mode == "I;16" else Image.fromarray(UPRIGHT).convert("L").convert(mode)
    image.save(tmp_path / name)
    assert np.abs(seen(tmp_path) - UPRIGHT).mean() < 3


@pytest.mark.parametrize("name", ["a.jpg", "a.heic", "a.tif"])
def test_a_photo_is_turned_upright_once(name, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(UPRIGHT)).save(tmp_path / name, exif=exif.tobytes())
    assert np.abs(seen(tmp_path) - UPRIGHT).mean() < 3


def test_every_unusable_file_is_listed_with_its_fault(tmp_path):
    Image.effect_noise((200, 200), 50).save(tmp_path / "good.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:5000])
    (tmp_path / "empty.png").touch()
    (tmp_path / "link.png").symlink_to("nowhere")
    # Headers alone: decoding is never tried.
    (tmp_path / "large.pgm").write_bytes(b"P5 9000 9000 255\n")
    (tmp_path / "huge.pgm").write_bytes(b"P5 90000 90000 255\n")
    with pytest.raises(UserError) as refusal:
        check(images_in(tmp_path), skip_unreadable=False)
    for line in (
        *("cut.jpg: damaged", "empty.png: not an image", "link.png: No such file"),
        *("large.pgm: larger than the limit of 80", "huge.pgm: larger than the limit of 80"),
    ):
        assert f"{tmp_path}/{line}" in str(refusal.value)
    assert list(check(images_in(tmp_path), skip_unreadable=True).digests) == [tmp_path / "good.jpg"]
