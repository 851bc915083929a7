"""The kinds of picture file, and what each can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.PngImagePlugin import PngInfo

from ..imaging.colour_spaces import srgb_profile
from ..imaging.pictures import Size, on_white
from ..runtime import limits
from ..runtime.errors import AtelierError


@dataclass(frozen=True)
class PictureFormat:
    name: str  # Pillow's
    suffixes: tuple[str, ...]
    transparent: bool  # otherwise what is transparent is put on white
    options: Mapping[str, Any] = field(default_factory=dict)
    longest_side: int = 65_500
    dpi_in_exif: bool = False  # for those with no place of their own for it

    def check(self, size: Size) -> None:
        limits.at_most(max(size), self.longest_side, f"pixels a side for {self.name}")

    def write(
        self, image: Image.Image, stream: IO[bytes], dpi: float | None = None, text: Mapping[str, str] | None = None
    ) -> None:
        """Write an sRGB image, labelled as one. Only a PNG keeps `text`."""
        self.check((image.height, image.width))
        if image.has_transparency_data and not self.transparent:
            image = on_white(image)
        notes, exif = PngInfo(), Image.Exif()
        for key, value in (text or {}).items():
            notes.add_text(key, value)
        labels: dict[str, Any] = {"pnginfo": notes}
        if image.mode.startswith("RGB"):
            labels["icc_profile"] = srgb_profile()
        if dpi:
            exif.update({Tag.XResolution: dpi, Tag.YResolution: dpi, Tag.ResolutionUnit: 2})
            labels |= {"exif": exif} if self.dpi_in_exif else {"dpi": (dpi, dpi)}
        image.save(stream, self.name, **self.options, **labels)


PNG = PictureFormat("PNG", (".png",), True, {"compress_level": 2}, longest_side=2**31 - 1)
PICTURE_FORMATS = (
    PNG,
    PictureFormat("TIFF", (".tif", ".tiff"), True, longest_side=2**31 - 1),
    PictureFormat("JPEG", (".jpg", ".jpeg", ".jfif"), False, {"quality": 95, "subsampling": 0}),
    PictureFormat("WEBP", (".webp",), True, {"quality": 95}, longest_side=16_383, dpi_in_exif=True),
    PictureFormat("AVIF", (".avif",), True, {"quality": 90}, longest_side=limits.SIDE, dpi_in_exif=True),
    PictureFormat("BMP", (".bmp",), False),
    PictureFormat("GIF", (".gif",), False),  # its transparency is all or nothing, which spoils soft edges
)


def picture_format(path: Path) -> PictureFormat:
    for each in PICTURE_FORMATS:
        if path.suffix.lower() in each.suffixes:
            return each
    endings = ", ".join(each.suffixes[0] for each in PICTURE_FORMATS)
    raise AtelierError(f"Can't save a picture as {path.name}: end the name in one of {endings}.")
