"""What a picture file says about itself that Pillow passes over: its colours, and what it really is."""

import re
import struct
from collections.abc import Iterator
from typing import IO

from PIL import Image, ImageSequence
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from ..imaging.colour_spaces import SRGB_PRIMARIES, ColourSpace, power, srgb_to_light
from ..runtime.errors import AtelierError

HEAD = 4096  # bytes from the start of a file, which is enough to tell its kind

_D65 = SRGB_PRIMARIES[:2]
_ADOBE_RGB = ColourSpace((*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), power(2.2))
# By their code points in ITU-T H.273, where 2 is "unspecified". Viewers show video's curves as sRGB's.
PRIMARIES = {
    1: SRGB_PRIMARIES,
    2: SRGB_PRIMARIES,
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_CURVES = dict.fromkeys((1, 2, 6, 13, 14, 15), srgb_to_light) | {4: power(2.2), 5: power(2.8), 8: power(1)}
_HDR_CURVES = (16, 18)

# Kinds of file that people take for pictures, by how they begin.
_OTHER_KINDS = {
    "a HEIC picture": rb"....ftyp(?!.{0,40}avi[fs])(hei[cxms]|hev[cx]|mif1|msf1)",
    "a JPEG XL picture": rb"\xff\x0a|....JXL ",
    "a JPEG 2000 picture": rb"\xff\x4f\xff\x51|....jP  ",
    "a 12-bit JPEG": rb"\xff\xd8.*\xff[\xc1\xc2]\x00[\x0b\x11]\x0c",
    "a camera's raw file": rb"II\*\x00....CR|IIR[OS]|IIU\x00|FUJIFILMCCD|....ftypcrx ",
    "a video": rb"....ftyp(isom|mp4|qt  |M4V)|\x1a\x45\xdf\xa3|RIFF....AVI ",
    "a Photoshop document": rb"8BPS",
    "a GIMP document": rb"gimp xcf",
    "a Krita or OpenRaster document": rb"PK.{28}mimetype(application/x-krita|image/openraster)",
    "an HDR picture": rb"\x76\x2f\x31\x01|#\?RADIANCE",
    "a Netpbm picture": rb"P[1-7Ff]\s",
    "a PDF": rb"%PDF",
    "a PostScript file": rb"%!PS|\xc5\xd0\xd3\xc6",
    "a web page": rb"(?i)\s*<(!doctype html|html)",
    "an SVG drawing": rb"(\xef\xbb\xbf)?\s*(<[?!].*)?<svg",
    "an Atelier artwork or artist": rb'.{8}\{"__metadata__":\{"atelier"',
}


def other_kind(head: bytes) -> str | None:
    """What a file is, in words, if it is of a well-known kind that Atelier doesn't read."""
    return next((kind for kind, start in _OTHER_KINDS.items() if re.match(start, head, re.DOTALL)), None)


def seek_full_size(image: Image.Image, head: bytes, name: str) -> None:
    """Turn to the picture itself in a TIFF that begins with a preview. A raw file is a TIFF with only previews."""
    if image.format != "TIFF":
        return
    if not other_kind(head) and Tag.DNGVersion not in image.getexif():
        for page in ImageSequence.Iterator(image):
            if not page.getexif().get(Tag.NewSubfileType, 0) & 1:
                return
    raise AtelierError(f"{name} is a camera's raw file, or holds only a preview: export it as a JPEG or TIFF.")


def stated_colours(image: Image.Image, stream: IO[bytes], name: str) -> ColourSpace | None:
    """The colour space that a file names, unless it has a profile that counts for more."""
    if image.format == "PNG" and (codes := dict(_png_chunks(stream)).get(b"cICP")):
        return _coded(name, *struct.unpack("BBx?", codes))
    if image.info.get("icc_profile") or "srgb" in image.info:
        return None
    if image.format == "PNG":
        gamma, primaries = image.info.get("gamma") or 1 / 2.2, image.info.get("chromaticity", SRGB_PRIMARIES)
        # Programs write a gamma of 2.2 when they mean sRGB.
        curve = srgb_to_light if abs(gamma * 2.2 - 1) < 0.02 else power(1 / gamma)
        return ColourSpace(tuple(primaries) if any(primaries) else SRGB_PRIMARIES, curve)
    if image.format == "AVIF":
        stream.seek(0)
        box = re.search(rb"colrnclx(....)", stream.read(HEAD), re.DOTALL)
        return _coded(name, *struct.unpack(">HH", box[1])) if box else None
    # A camera that is set to Adobe RGB says so only in its EXIF.
    exif = image.getexif()
    if Tag.ExifInteroperabilityOffset in exif.get_ifd(IFD.Exif) and exif.get_ifd(IFD.Interop).get(1) == "R03":
        return _ADOBE_RGB
    return None


def _coded(name: str, primaries: int, curve: int, full_range: bool = True) -> ColourSpace:
    if primaries not in PRIMARIES or curve not in _CURVES or not full_range:
        kind = "is an HDR picture" if curve in _HDR_CURVES else "is in a rare colour space"
        raise AtelierError(f"{name} {kind}, which Atelier can't read: export it in sRGB.")
    return ColourSpace(PRIMARIES[primaries], _CURVES[curve])


def _png_chunks(stream: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The kind and first four bytes of each chunk before the pixels."""
    place = 8
    while True:
        stream.seek(place)
        length, kind, start = struct.unpack(">I4s4s", stream.read(12))
        if kind in (b"IDAT", b"IEND"):
            return
        yield kind, start
        place += length + 12
