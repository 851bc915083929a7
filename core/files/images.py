"""Picture files. Whatever was saved comes back upright, in 8-bit sRGB, as RGB or RGBA."""

import io
import struct
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from natsort import natsorted, ns
from PIL import Image, TiffImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base as Tag
from torch import Tensor

from ..imaging.colour_spaces import in_srgb
from ..imaging.pictures import Size, from_image, single, to_image
from ..runtime import limits
from ..runtime.errors import AtelierError
from . import headers
from .picture_formats import PICTURE_FORMATS, PNG, picture_format
from .writing import save

# Not all that Pillow knows: it hands EPS to Ghostscript.
_FORMATS = tuple(each.name for each in PICTURE_FORMATS)
SUFFIXES = {suffix for each in PICTURE_FORMATS for suffix in each.suffixes}
# Pictures that Pillow can't open are listed too, so that they get a message instead of being skipped.
_UNREADABLE = {".heic", ".heif", ".hif", ".jxl", ".jp2"}
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations
_LEAST_DPI, _MOST_DPI = 10, 20_000  # files with no real resolution say 0 or 1
# What Pillow raises for a file that it can't make sense of.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, TypeError, RuntimeError, LookupError, struct.error)


def read_image(source: Path | IO[bytes], *, at_least: int = 0, name: str = "") -> Image.Image:
    """`at_least` lets a large JPEG decode sooner, at a size no smaller than that."""
    name = name or getattr(source, "name", "The picture")
    with _opened(source, name) as (image, stream):
        if at_least:
            image.draft(None, (at_least, at_least))
        return in_srgb(image, name, headers.stated_colours(image, stream, name))


def load_picture(path: Path | str) -> Tensor:
    """An image file as `[1, 3 or 4, H, W]`."""
    return from_image(read_image(Path(path)))


def read_dpi(path: Path) -> float | None:
    """The resolution that a picture file states, if it does."""
    if not path.is_file():  # a pipe can't be read a second time
        return None
    with _opened(path, path.name) as (image, _):
        if "dpi" in image.info:
            dpi = float(image.info["dpi"][0])
        else:
            exif = image.getexif()
            dpi = float(exif.get(Tag.XResolution, 0)) * {2: 1, 3: 2.54}.get(exif.get(Tag.ResolutionUnit, 2), 0)
    # A PNG counts whole pixels in a metre, so 300 comes back as 299.9994.
    return round(dpi, 1) if _LEAST_DPI <= dpi <= _MOST_DPI else None


def read_size(path: Path) -> Size:
    """The height and width of a picture file once it is upright, without decoding it."""
    with _opened(path, path.name) as (image, _):
        # Pillow turns a TIFF by itself, and decodes a whole PNG to look for tags after its pixels.
        tags = Image.Image.getexif(image) if image.format != "TIFF" else Image.Exif()
        return image.size if tags.get(Tag.Orientation, 1) in _SIDEWAYS else image.size[::-1]


def read_text(path: Path) -> dict[str, str]:
    """The notes at the start of a picture file, such as `save_picture` puts in a PNG."""
    with _opened(path, path.name) as (image, _):
        return {str(key): value for key, value in image.info.items() if isinstance(value, str)}


@contextmanager
def _opened(source: Path | IO[bytes], name: str) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    """An image that is not decoded yet. Whatever goes wrong with it comes out as a sentence."""
    head = b""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about size, which has a limit here, and about tags that are skipped
            stream = file if file.seekable() else io.BytesIO(file.read())
            head = stream.read(headers.HEAD)
            with Image.open(stream, formats=_FORMATS) as image:
                headers.seek_full_size(image, head, name)
                limits.at_most(image.width * image.height, limits.PIXELS, f"pixels in {name}")
                yield image, stream
    except Image.DecompressionBombError:
        raise AtelierError(f"Too many pixels in {name}: the limit is {limits.PIXELS:,}.") from None
    except _DAMAGE as error:
        if reason := getattr(error, "strerror", None):
            raise AtelierError(f"Can't read {source if isinstance(source, Path) else name}: {reason}.") from None
        if kind := headers.other_kind(head):
            raise AtelierError(f"{name} is {kind}, which Atelier can't read as a picture: use a PNG or JPEG.") from None
        if isinstance(error, UnidentifiedImageError) and head.startswith(tuple(TiffImagePlugin.PREFIXES)):
            raise AtelierError(
                f"{name} is a kind of TIFF that Atelier can't read, such as 32-bit colour, or it is incomplete: "
                "save it again as RGB with 8 or 16 bits."
            ) from None
        raise AtelierError(f"{name} is damaged, or is not one of {', '.join(_FORMATS)}.") from None


def save_picture(
    picture: Tensor | Image.Image,
    path: Path | str,
    *,
    dpi: float | None = None,
    text: Mapping[str, str] | None = None,
    replace: bool = True,
) -> Path:
    """Save one picture, and return the name used. Without `replace`, a name that is taken gets a number."""
    kind = picture_format(path := Path(path))
    if isinstance(picture, Image.Image):
        image = in_srgb(picture, "The picture")
    else:
        image = to_image(single(picture, "picture to save"))
    return save(lambda stream: kind.write(image, stream, dpi, text), path, replace=replace)


def png_bytes(image: Image.Image) -> bytes:
    """A bare PNG, to go inside another file."""
    stream = io.BytesIO()
    image.save(stream, PNG.name, **PNG.options)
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
