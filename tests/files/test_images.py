"""Each way of saving a picture gives what its clean 8-bit sRGB twin gives."""

import io
import struct
import zlib
from pathlib import Path

import making
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from comfyui_atelier.core import AtelierError, load_picture, save_picture
from comfyui_atelier.core.files.images import image_format, read_image
from comfyui_atelier.core.imaging.pictures import from_image

CLEAN = making.sample("coffee").resize((96, 64))
GREY = CLEAN.convert("L")
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# The same profile with its red and blue primaries exchanged.
SWAPPED = SRGB.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def with_alpha(image):
    image = image.copy()
    image.putalpha(making.left_half((64, 96)))
    return image


BGR = Image.merge("RGB", CLEAN.split()[::-1])
JPEG = {"quality": 98, "subsampling": 0}
SAVED = {
    "phone.JPG": (CLEAN.rotate(90, expand=True), {"exif": exif(6), **JPEG}, CLEAN),
    "phone.webp": (CLEAN.rotate(180), {"exif": exif(3), "lossless": True}, CLEAN),
    "phone.tiff": (CLEAN.rotate(90, expand=True), {"exif": exif(6)}, CLEAN),
    "cmyk.jpg": (CLEAN.convert("CMYK"), JPEG, CLEAN),
    "cmyk.tif": (CLEAN.convert("CMYK"), {}, CLEAN),
    "deep.png": (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), {}, GREY.convert("RGB")),
    "deep.tif": (Image.fromarray(np.asarray(GREY).astype(">u2") * 257), {}, GREY.convert("RGB")),
    "float.tif": (Image.fromarray(np.asarray(GREY, np.float32) / 255), {}, GREY.convert("RGB")),
    "palette.png": (CLEAN.quantize(), {}, CLEAN.quantize().convert("RGB")),
    "palette-alpha.png": (with_alpha(CLEAN).quantize(), {}, with_alpha(CLEAN).quantize().convert("RGBA")),
    "grey.png": (GREY, {}, GREY.convert("RGB")),
    "grey-alpha.png": (with_alpha(GREY), {}, with_alpha(GREY.convert("RGB"))),
    "grey-stale-profile.png": (GREY, {"icc_profile": SRGB}, GREY.convert("RGB")),
    "new.avif": (CLEAN, {"quality": 100, "subsampling": "4:4:4"}, CLEAN),
    "profile.jpg": (BGR, {"icc_profile": SWAPPED, **JPEG}, CLEAN),
    "profile-alpha.png": (with_alpha(BGR), {"icc_profile": SWAPPED}, with_alpha(CLEAN)),
    "lab.tif": (CLEAN.convert("LAB"), {}, CLEAN),
    "two-pictures.jpg": (CLEAN, {"format": "MPO", "save_all": True, "append_images": [BGR], **JPEG}, CLEAN),
    "misnamed.png": (CLEAN, {"format": "JPEG", **JPEG}, CLEAN),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_as_its_clean_twin(name, tmp_path):
    image, options, twin = SAVED[name]
    image.save(tmp_path / name, **options)
    found = load_picture(tmp_path / name)
    assert found.shape == from_image(twin).shape and making.difference(found, from_image(twin)) < 0.008


def png(width, height, depth, rows):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def test_sixteen_bit_colour(tmp_path):
    rows = b"".join(b"\0" + np.repeat(row, 2).tobytes() for row in np.asarray(CLEAN))
    (tmp_path / "deep.png").write_bytes(png(96, 64, 16, rows))
    assert torch.equal(load_picture(tmp_path / "deep.png"), from_image(CLEAN))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not one of"),
        (png(96, 64, 8, bytes(99)), "damaged"),
        (png(13_000, 13_000, 8, b""), "Too many pixels"),
        (png(90_000, 90_000, 8, b""), "Too many pixels"),
    ],
    ids=["empty", "postscript", "cut", "large", "huge"],
)
def test_an_unusable_file_is_named(data, cause, tmp_path):
    (tmp_path / "bad.png").write_bytes(data[:-20] if cause == "damaged" else data)
    with pytest.raises(AtelierError, match=cause) as error:
        load_picture(tmp_path / "bad.png")
    assert "bad.png" in str(error.value)


def test_a_damaged_profile_is_named(tmp_path):
    CLEAN.save(tmp_path / "a.jpg", icc_profile=SRGB[:90])
    with pytest.raises(AtelierError, match=r"a\.jpg has a damaged colour profile"):
        load_picture(tmp_path / "a.jpg")


@pytest.mark.parametrize("name", SAVED)
@given(data=st.data())
def test_a_damaged_file_is_read_or_named(name, data):
    image, options, _ = SAVED[name]
    stream = io.BytesIO()
    image.resize((12, 8)).save(stream, **{"format": image_format(Path(name))} | options)
    damaged = bytearray(stream.getvalue())
    for place, value in data.draw(
        st.dictionaries(st.integers(0, len(damaged) - 1), st.integers(0, 255), max_size=3)
    ).items():
        damaged[place] = value
    try:
        assert read_image(io.BytesIO(damaged), name=name).mode in ("RGB", "RGBA")
    except AtelierError as error:
        assert name in str(error)


@pytest.mark.parametrize("name", ["a.jpg", "a.bmp"])
def test_a_format_without_alpha_gets_white_and_not_the_hidden_colour(name, tmp_path):
    save_picture(from_image(with_alpha(CLEAN)), tmp_path / name)
    found = load_picture(tmp_path / name)
    assert found[..., 50:].min() > 0.97 and making.difference(found[..., :46], from_image(CLEAN)[..., :46]) < 0.02


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    save_picture(CLEAN, tmp_path / "out.png")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(AtelierError, match="No space left"):
        save_picture(GREY, tmp_path / "out.png")
    assert [path.name for path in tmp_path.iterdir()] == ["out.png"] and torch.equal(
        load_picture(tmp_path / "out.png"), from_image(CLEAN)
    )
