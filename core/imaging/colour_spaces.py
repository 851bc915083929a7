"""Brings an image of any depth, profile or colour space to 8-bit sRGB."""

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import Base as Tag

from ..runtime.errors import AtelierError

Curve = Callable[[np.ndarray], np.ndarray]  # from stored levels to light, both in 0..1

# The CIE x and y of white, red, green and blue.
SRGB_PRIMARIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_STRIP = 256  # rows converted at a time, so that a large photograph is never whole as floats
_WHITE_IS_ZERO, _SIGNED = 0, 2  # values of a TIFF's tags


def srgb_to_light(level: np.ndarray) -> np.ndarray:
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def light_to_srgb(light: np.ndarray) -> np.ndarray:
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def power(gamma: float) -> Curve:
    return lambda level: level**gamma


@dataclass(frozen=True)
class ColourSpace:
    """Colours as a file can state them without a profile."""

    primaries: tuple[float, ...] = SRGB_PRIMARIES
    curve: Curve = srgb_to_light

    def converted(self, image: Image.Image) -> Image.Image:
        matrix = np.linalg.solve(_cone_matrix(SRGB_PRIMARIES), _cone_matrix(self.primaries)).astype(np.float32)
        light, pixels = self.curve(np.arange(256, dtype=np.float32) / 255), np.array(image.convert("RGB"))
        for top in range(0, len(pixels), _STRIP):
            strip = pixels[top : top + _STRIP]
            strip[:] = (light_to_srgb(light[strip] @ matrix.T) * 255).round()
        return Image.fromarray(pixels)


SRGB = ColourSpace()


def _cone_matrix(primaries: tuple[float, ...]) -> np.ndarray:
    """From linear RGB to the eye's cone responses, adapted so that the space's own white gives ones."""
    x, y = np.reshape(primaries, (4, 2)).T
    cones = _BRADFORD @ np.stack([x, y, 1 - x - y])
    white, colours = cones[:, 0], cones[:, 1:]
    return colours * np.linalg.solve(colours, white) / white[:, None]


@functools.cache
def srgb_profile() -> bytes:
    """The ICC profile that saved pictures carry. Its date is fixed, so that a picture always has the same bytes."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def in_srgb(image: Image.Image, name: str, stated: ColourSpace | None = None) -> Image.Image:
    """A new, upright image in RGB or RGBA. A colour space that is `stated` takes the place of the image's profile."""
    image.load()  # which turns a TIFF upright by itself
    orientation = image.getexif().get(Tag.Orientation, 1)
    profile = None if stated else image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":  # Pillow's own conversion clips these at 255
        image, stated = _shallow(image, name, stated or SRGB), None
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if stated and stated != SRGB:
        image = stated.converted(image)
    elif profile and profile != srgb_profile():
        try:
            image = _through_profile(image, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
        except (OSError, ImageCms.PyCMSError):
            raise AtelierError(f"{name} has a damaged colour profile: save it again from an editor.") from None
    clean = image.convert("RGB" if alpha is None else "RGBA")
    if alpha is not None:
        clean.putalpha(alpha)
    clean.info = {}
    clean.getexif()[Tag.Orientation] = orientation
    ImageOps.exif_transpose(clean, in_place=True)
    return clean


def _shallow(image: Image.Image, name: str, space: ColourSpace) -> Image.Image:
    """A grey image of more than 8 bits, in 8. Pillow gives its numbers as they are stored, whatever they mean."""
    tags, deep = getattr(image, "tag_v2", {}), np.asarray(image)
    if image.mode == "F":
        level = np.nan_to_num(deep)
        if np.mean((level < -0.05) | (level > 1.05)) > 0.05:
            raise AtelierError(f"{name} has floating-point tones outside 0 to 1: save it with 8 or 16 bits.")
    elif _SIGNED in tags.get(Tag.SampleFormat, ()):
        raise AtelierError(f"{name} is a TIFF of signed numbers, which have no set black: save it with 8 or 16 bits.")
    else:
        bits = tags.get(Tag.BitsPerSample, (16,))[0]
        level = (deep.view(np.uint32) if bits == 32 else deep).astype(np.float32) / (2.0**bits - 1)
    level = level.clip(0, 1)
    if tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
        level = 1 - level
    if space != SRGB:
        level = light_to_srgb(space.curve(level))
    grey = Image.fromarray((level * 255).round().astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(deep != image.info["transparency"]))
    return grey


def _through_profile(image: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    mode = {"GRAY": "L", "CMYK": "CMYK", "RGB": "RGB"}.get(profile.profile.xcolor_space.strip())
    own = {"L": "L", "LA": "L", "1": "L", "CMYK": "CMYK", "LAB": "LAB"}.get(image.mode, "RGB")
    # Pillow opens deep grey with alpha as RGBA.
    if (mode, own) == ("L", "RGB") and not np.ptp(np.asarray(image.convert("RGB")), axis=2).any():
        own = "L"
    # Converting a picture often leaves a profile behind that no longer describes it.
    if mode != own:
        return image
    return (
        ImageCms.profileToProfile(image.convert(mode), profile, ImageCms.createProfile("sRGB"), outputMode="RGB")
        or image
    )
