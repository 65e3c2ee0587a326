"""Ordinary image files, and broken ones."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from mldan.errors import UserError
from mldan.images.check import check, decoded, deep_values, scaled
from mldan.images.find import images_in
from mldan.images.spans import Values, shared_spans, spans_for_model, spans_of

UPRIGHT = np.full((32, 32, 3), 200, np.uint8)
UPRIGHT[:16] = 60


def seen(folder):
    paths = images_in(folder)
    pictures = check(paths, skip_unreadable=False).pictures(paths)
    pictures = scaled(sorted(pictures), spans_of(deep_values(pictures)))
    return np.stack(list(decoded(pictures, 32))).astype(int)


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
    (tmp_path / "large.pgm").write_bytes(b"P5 16000 16000 255\n")
    (tmp_path / "huge.pgm").write_bytes(b"P5 90000 90000 255\n")
    with pytest.raises(UserError) as refusal:
        check(images_in(tmp_path), skip_unreadable=False)
    for line in (
        *("cut.jpg: damaged", "empty.png: not an image", "link.png: No such file"),
        *("large.pgm: larger than the limit of 250", "huge.pgm: larger than the limit of 250"),
    ):
        assert f"{tmp_path}/{line}" in str(refusal.value)
    assert list(check(images_in(tmp_path), skip_unreadable=True).readable) == [
        tmp_path / "good.jpg"
    ]


def test_a_dark_deep_image_stays_darker_than_a_bright_one(tmp_path):
    for name, share in (("bright.tif", 16), ("dark.tif", 4)):
        Image.fromarray(UPRIGHT[..., 0].astype(np.uint16) * share).save(tmp_path / name)
    assert seen(tmp_path).max(axis=(1, 2, 3)).tolist() == [200, 50]


def test_twelve_bit_colour_keeps_its_low_byte(tmp_path):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content))
            + kind
            + content
            + struct.pack(">I", zlib.crc32(kind + content))
        )

    rows = b"".join(b"\0" + row.tobytes() for row in (UPRIGHT.astype(int) * 16).astype(">u2"))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 32, 16, 2, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    (tmp_path / "a.png").write_bytes(png)
    assert np.abs(seen(tmp_path) - UPRIGHT).max() <= 1


def test_sets_share_a_span_unless_they_are_on_other_scales():
    twelve, dimmer, sixteen = ([Values("uint16", 0, top)] for top in (4000, 900, 60000))
    assert shared_spans([twelve, dimmer]) == [{"uint16": (0, 4095)}] * 2
    assert shared_spans([twelve, sixteen]) == [{"uint16": (0, 4095)}, {"uint16": (0, 65535)}]


def test_a_model_keeps_its_span_for_one_dark_image_but_not_for_a_batch_on_another_scale():
    kept, dark = {"uint16": (0, 65535)}, [Values("uint16", 0, 4000)]
    assert spans_for_model(kept, dark) == kept
    assert spans_for_model(kept, dark * 10) == {"uint16": (0, 4095)}


def test_large_metadata_and_a_phones_108_megapixels_are_read(tmp_path):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("notes", "x" * 5_000_000, zip=True)
    Image.fromarray(UPRIGHT).save(tmp_path / "a.png", pnginfo=notes)
    large = Image.fromarray(UPRIGHT[..., 0]).resize((12000, 9000), Image.Resampling.NEAREST)
    large.save(tmp_path / "b.jpg")
    assert (np.abs(seen(tmp_path) - UPRIGHT).mean(axis=(1, 2, 3)) < 3).all()
