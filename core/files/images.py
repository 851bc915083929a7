"""Image files. Whatever was saved comes back upright, in 8-bit sRGB, as RGB or RGBA."""

import io
import warnings
from pathlib import Path
from typing import IO

import numpy as np
from natsort import natsorted, ns
from PIL import Image, ImageCms, ImageOps
from torch import Tensor

from ..imaging.pictures import from_image, to_image
from ..runtime import limits
from ..runtime.errors import AtelierError
from .writing import replacing

# Not all that Pillow knows: it hands EPS to Ghostscript.
_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "AVIF", "BMP", "GIF")
SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".avif", ".bmp", ".gif"}
# Pictures that Pillow can't open are listed too, so that they get a message instead of being skipped.
_UNREADABLE = {".heic", ".heif", ".jxl"}
OPAQUE_FORMATS = ("JPEG", "BMP")
_SAVING = {"PNG": {"compress_level": 2}, "JPEG": {"quality": 95, "subsampling": 0}, "WEBP": {"quality": 95}}


def read_image(source: Path | IO[bytes], *, at_least: int = 0, name: str = "") -> Image.Image:
    """`at_least` lets a large JPEG decode sooner, at a size no smaller than that."""
    name = name or getattr(source, "name", "The picture")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about size, which has a limit here, and about tags that are skipped
            with Image.open(source, formats=_FORMATS) as image:
                limits.at_most(image.width * image.height, limits.PIXELS, f"pixels in {name}")
                if at_least:
                    image.draft(None, (at_least, at_least))
                return _in_srgb(ImageOps.exif_transpose(image), name)
    except Image.DecompressionBombError:
        raise AtelierError(f"Too many pixels in {name}: the limit is {limits.PIXELS:,}.") from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, RuntimeError) as error:
        if reason := getattr(error, "strerror", None):
            raise AtelierError(f"Can't read {source}: {reason}.") from None
        raise AtelierError(f"{name} is damaged, or is not one of {', '.join(_FORMATS)}.") from None


def _in_srgb(image: Image.Image, name: str) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":  # Pillow's own conversion clips these at 255
        deep = np.asarray(image)
        grey = Image.fromarray((deep / (1 if image.mode == "F" else 65535) * 255).round().clip(0, 255).astype(np.uint8))
        if "transparency" in image.info:
            grey.putalpha(Image.fromarray(deep != image.info["transparency"]))
        image = grey
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if profile:
        try:
            image = _through_profile(image, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
        except (OSError, ImageCms.PyCMSError):
            raise AtelierError(f"{name} has a damaged colour profile: save it again from an editor.") from None
    clean = image.convert("RGB" if alpha is None else "RGBA")
    if alpha is not None:
        clean.putalpha(alpha)
    clean.info = {}
    return clean


def _through_profile(image: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    mode = {"GRAY": "L", "CMYK": "CMYK", "RGB": "RGB"}.get(profile.profile.xcolor_space.strip())
    # Converting a picture often leaves a profile behind that no longer describes it.
    if mode != {"L": "L", "LA": "L", "1": "L", "CMYK": "CMYK", "LAB": "LAB"}.get(image.mode, "RGB"):
        return image
    return (
        ImageCms.profileToProfile(image.convert(mode), profile, ImageCms.createProfile("sRGB"), outputMode="RGB")
        or image
    )


def load_picture(path: Path | str) -> Tensor:
    """An image file as `[1, 3 or 4, H, W]`."""
    return from_image(read_image(Path(path)))


def image_format(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise AtelierError(f"Can't save a picture as {path.name}: end the name in .png, .jpg, .webp or .tif.")
    return Image.registered_extensions()[path.suffix.lower()]


def save_picture(picture: Tensor | Image.Image, path: Path | str) -> None:
    image, path = picture if isinstance(picture, Image.Image) else to_image(picture), Path(path)
    kind = image_format(path)
    if kind == "WEBP":
        limits.at_most(max(image.size), 16_383, "pixels a side for WebP")
    if kind in OPAQUE_FORMATS and image.has_transparency_data:
        image = on_white(image)
    with replacing(path) as stream:
        image.save(stream, kind, **_SAVING.get(kind, {}))


def on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def png_bytes(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "PNG", **_SAVING["PNG"])
    return stream.getvalue()


def list_images(folder: Path, *, also: str = "", but: str = "") -> list[Path]:
    """A folder's own visible pictures, with 2.png before 10.png. `also` and `but` are endings to add and leave out."""

    def wanted(name: str) -> bool:
        listed = name.endswith((*SUFFIXES, *_UNREADABLE, *filter(None, [also])))
        return listed and not name.startswith(".") and not (but and name.endswith(but))

    try:
        found = sorted(path for path in folder.iterdir() if wanted(path.name.lower()) and not path.is_dir())
    except OSError as error:
        raise AtelierError(f"Can't read the folder {folder}: {error.strerror}.") from None
    if not found:
        raise AtelierError(f"There are no pictures in {folder} itself; its subfolders are not searched.")
    return natsorted(found, key=lambda path: path.stem, alg=ns.IGNORECASE)
