"""Each way of saving a picture gives what its clean 8-bit sRGB twin gives."""

import io
import struct
import zlib
from pathlib import Path

import making
import numpy as np
import pytest
import tifffile
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from comfyui_atelier.core import AtelierError, load_picture, save_picture
from comfyui_atelier.core.files.images import read_dpi, read_image
from comfyui_atelier.core.files.picture_formats import PICTURE_FORMATS, picture_format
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
        (b"%!PS-Adobe-3.0 EPSF-3.0", "PostScript"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99), "is a HEIC picture"),
        (b"\0\0\0\x1cftypmif1\0\0\0\0mif1heicmiaf" + bytes(99), "is a HEIC picture"),
        (b"\xff\x0a" + bytes(99), "is a JPEG XL"),
        (b"8BPS\0\1" + bytes(99), "is a Photoshop document"),
        (b'<?xml version="1.0"?>\n<svg/>', "is an SVG"),
        (png(96, 64, 8, bytes(99)), "damaged"),
        (png(13_000, 13_000, 8, b""), "Too many pixels"),
        (png(90_000, 90_000, 8, b""), "Too many pixels"),
    ],
    ids=["empty", "postscript", "heic", "heif", "jxl", "psd", "svg", "cut", "large", "huge"],
)
def test_an_unusable_file_is_named(data, cause, tmp_path):
    (tmp_path / "bad.png").write_bytes(data[:-20] if cause == "damaged" else data)
    with pytest.raises(AtelierError, match=cause) as error:
        load_picture(tmp_path / "bad.png")
    assert "bad.png" in str(error.value)


def tiff(levels, **options):
    return lambda path: tifffile.imwrite(path, levels, **options)


def twelve_bit_tiff(path):
    tags = {256: 2, 257: 1, 258: 12, 259: 1, 262: 1, 273: 122, 277: 1, 278: 1, 279: 3}
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    path.write_bytes(b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + b"\x40\x0c\x00")


def preview_first(path):
    with tifffile.TiffWriter(path) as file:
        file.write(np.zeros((1, 1), np.uint8), subfiletype=1)
        file.write(np.array([[64, 191]], np.uint8))


def png_stating(image, **chunks):
    info = PngImagePlugin.PngInfo()
    for kind, data in chunks.items():
        info.add(kind.encode(), data)
    return lambda path: image.save(path, "PNG", pnginfo=info)


def adobe_jpeg(path):
    tags = Image.Exif()
    tags.get_ifd(0x8769).update({0xA001: 0xFFFF, 0xA005: {1: "R03"}})
    BRICK.save(path, "JPEG", exif=tags, **JPEG)


def avif_stating(codes):
    def save(path):
        BRICK.save(path, "AVIF", quality=100, subsampling="4:4:4")
        path.write_bytes(path.read_bytes().replace(b"nclx\0\x01\0\x0d", b"nclx" + struct.pack(">HH", *codes)))

    return save


BRICK, QUARTERS, LINEAR = Image.new("RGB", (2, 1), (200, 60, 50)), np.array([[0.25, 0.75]]), struct.pack(">I", 100_000)
P3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
GREYS, BRICK_IN_P3 = [[64] * 3, [191] * 3], [[218, 43, 39]] * 2
TONES = {
    "12 bits": (twelve_bit_tiff, GREYS),
    "32 bits": (tiff((QUARTERS * 2**32).astype(np.uint32)), GREYS),
    "white is zero": (tiff(((1 - QUARTERS) * 2**16).astype(np.uint16), photometric="miniswhite"), GREYS),
    "floats, white is zero": (tiff((1 - QUARTERS).astype(np.float32), photometric="miniswhite"), GREYS),
    "a preview first": (preview_first, GREYS),
    "linear": (png_stating(Image.fromarray(np.uint8([[13, 133]])), gAMA=LINEAR), GREYS),
    "deep and linear": (png_stating(Image.fromarray(np.uint16([[99, 34143]])), gAMA=LINEAR), [[5] * 3, [191] * 3]),
    "sRGB outranks gamma": (png_stating(BRICK, gAMA=LINEAR, sRGB=b"\0"), [[200, 60, 50]] * 2),
    "the usual gamma": (png_stating(BRICK, gAMA=struct.pack(">I", 45_455)), [[200, 60, 50]] * 2),
    "P3 by its code": (png_stating(BRICK, cICP=bytes([12, 13, 0, 1])), BRICK_IN_P3),
    "P3 by its primaries": (png_stating(BRICK, cHRM=P3), BRICK_IN_P3),
    "P3 in an AVIF": (avif_stating((12, 13)), BRICK_IN_P3),
    "a camera's Adobe RGB": (adobe_jpeg, [[231, 57, 46]] * 2),
}


@pytest.mark.parametrize("name", TONES)
def test_a_file_that_states_its_tones_without_a_profile_is_read_with_them(name, tmp_path):
    save, wanted = TONES[name]
    save(tmp_path / "a")
    assert np.abs(np.asarray(read_image(tmp_path / "a"))[0] - np.array(wanted)).max() <= 2


RARE = {
    "signed numbers": tiff(np.int16([[-5, 5]])),
    "outside 0 to 1": tiff(np.float32(QUARTERS * 255)),
    "kind of TIFF": tiff(np.zeros((2, 2, 3), np.float32), photometric="rgb"),
    "only a preview": tiff(np.zeros((2, 2), np.uint8), subfiletype=1),
    "is an HDR picture": png_stating(BRICK, cICP=bytes([9, 16, 0, 1])),
}


@pytest.mark.parametrize("cause", RARE)
def test_a_rare_kind_is_refused_by_its_true_name(cause, tmp_path):
    RARE[cause](tmp_path / "a")
    with pytest.raises(AtelierError, match=cause):
        load_picture(tmp_path / "a")


def test_a_damaged_profile_is_named(tmp_path):
    CLEAN.save(tmp_path / "a.jpg", icc_profile=SRGB[:90])
    with pytest.raises(AtelierError, match=r"a\.jpg has a damaged colour profile"):
        load_picture(tmp_path / "a.jpg")


@pytest.mark.parametrize("name", SAVED)
@given(data=st.data())
def test_a_damaged_file_is_read_or_named(name, data):
    image, options, _ = SAVED[name]
    stream = io.BytesIO()
    image.resize((12, 8)).save(stream, **{"format": picture_format(Path(name)).name} | options)
    damaged = bytearray(stream.getvalue())
    for place, value in data.draw(
        st.dictionaries(st.integers(0, len(damaged) - 1), st.integers(0, 255), max_size=3)
    ).items():
        damaged[place] = value
    try:
        assert read_image(io.BytesIO(damaged), name=name).mode in ("RGB", "RGBA")
    except AtelierError as error:
        assert name in str(error)


@pytest.mark.parametrize("kind", PICTURE_FORMATS, ids=lambda kind: kind.name)
def test_a_format_keeps_transparency_or_puts_it_on_white_and_keeps_its_labels(kind, tmp_path):
    path = save_picture(from_image(with_alpha(CLEAN)), tmp_path / f"a{kind.suffixes[0]}", dpi=240)
    found = load_picture(path)
    assert found[:, 3, :, 50:].max() == 0 if kind.transparent else found[..., 50:].min() > 0.97
    assert making.difference(found[:, :3, :, :46], from_image(CLEAN)[..., :46]) < 0.03
    assert read_dpi(path) == (None if kind.name == "GIF" else 240)
    assert kind.name in ("GIF", "BMP") or b"s\0R\0G\0B" in Image.open(path).info["icc_profile"]


def test_a_batch_is_not_saved_as_its_first_picture(tmp_path):
    with pytest.raises(AtelierError, match="batch of 2"):
        save_picture(torch.zeros(2, 3, 4, 4), tmp_path / "a.png")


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
