"""Videos and folders of frames, read one frame at a time: upright, with square pixels, and in 8-bit sRGB."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image
from torch import Tensor

from ..files.headers import PRIMARIES
from ..files.images import SUFFIXES, list_images, load_picture, read_size
from ..imaging.colour_spaces import SRGB, SRGB_PRIMARIES, ColourSpace, srgb_to_light
from ..imaging.pictures import from_image
from ..runtime import limits
from ..runtime.errors import AtelierError
from .clip import check_frame

# Files of pictures and sound only: FFmpeg also opens playlists, which can name any other file or address.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,gif,yuv4mpegpipe,dv,h264,hevc,ivf"
_SLACK = 0.5  # seconds that a whole file's contents may fall short of its stated length
_PQ, _HLG = 16, 18  # the curves' code points in ITU-T H.273
_KNEE = 0.6  # of white; HDR's brighter lights are bent in under white


@dataclass(frozen=True)
class Footage:
    """A video file, or pictures that are shown at an even rate."""

    path: Path
    times: list[Fraction]  # when each frame begins, in seconds
    rate: Fraction  # frames a second, on average
    pictures: list[Path] | None = None

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Tensor]:
        if self.pictures is not None:
            yield from map(load_picture, self.pictures)
            return
        with opened(self.path) as container:
            stream = _pictures_of(container, self.path)
            for number, frame in enumerate(container.decode(stream), 1):
                if frame.is_corrupt:
                    raise AtelierError(f"{self.path.name} is damaged at frame {number:,}.")
                yield from_image(_as_shown(frame, float(stream.sample_aspect_ratio or 1)))


def read_footage(path: Path, rate: Fraction) -> Footage:
    """Checks all that can be checked without decoding. `rate` is for a folder, or a file that states none."""
    if path.is_dir() or path.suffix.lower() in SUFFIXES - {".gif"}:
        pictures = list_images(path) if path.is_dir() else [path]
        first = read_size(pictures[0])
        with Image.open(pictures[0]) as image:
            if getattr(image, "is_animated", False) and image.format != "MPO":  # which is a camera's JPEG
                raise AtelierError(
                    f"{pictures[0].name} holds several pictures: save it as an MP4, or as single frames."
                )
        limits.at_most(len(pictures), limits.FRAMES, "frames in one video")
        for number, picture in enumerate(pictures, 1):
            check_frame(number, read_size(picture), first, picture.name)
        return Footage(path, [number / rate for number in range(len(pictures))], rate, pictures)
    with opened(path) as container:
        stream = _pictures_of(container, path)
        size = stream.codec_context.height, stream.codec_context.width
        check_frame(stream.frames, size, size)
        stamps, rate = _stamps(container, stream, path.name), _fraction(stream.average_rate or rate)
        if None in stamps or len(set(stamps)) < len(stamps):  # as in a bare stream
            return Footage(path, [number / rate for number in range(len(stamps))], rate)
        return Footage(path, [stamp * _fraction(stream.time_base) for stamp in sorted(stamps)], rate)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Whatever goes wrong with the file comes out as a sentence."""
    try:
        with path.open("rb") as file:
            options = {"format_whitelist": _CONTAINERS}
            with av.open(file, container_options=options) as container:
                yield container
    except (av.FFmpegError, OSError) as error:
        if isinstance(error, FileNotFoundError | PermissionError):
            raise AtelierError(f"Can't read {path}: {error.strerror}.") from None
        raise AtelierError(f"{path.name} is damaged or cut off, or is not a video.") from None


def _fraction(ratio: Any) -> Fraction:
    """Newer versions of PyAV have a type of their own."""
    return Fraction(ratio.numerator, ratio.denominator)


def _pictures_of(container: Any, path: Path) -> Any:
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise AtelierError(f"{path.name} holds no video that Atelier can decode.")
    return stream


def _stamps(container: Any, stream: Any, name: str) -> list[Any]:
    """The time of each frame, in the stream's own units. This reads the whole file, to see that it is whole."""
    stamps, end, broken = [], 0.0, False
    for packet in container.demux():
        if packet.size and packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.size and packet.stream is stream:
            broken |= packet.is_corrupt
            if not packet.is_discard:  # a trimmed video keeps frames that only lead up to its first
                stamps.append(packet.pts)
                limits.at_most(len(stamps), limits.FRAMES, "frames in one video")
    if broken or not stamps or 0 < end < (container.duration or 0) / av.time_base - _SLACK:
        raise AtelierError(f"{name} is damaged or cut off: it ends after {len(stamps):,} frames.")
    return stamps


def _as_shown(frame: Any, pixel_shape: float) -> Image.Image:
    clear = any(each.is_alpha for each in frame.format.components)
    pixels = frame.to_ndarray(format="rgba" if clear else "rgb24")
    curve = {_PQ: _from_pq, _HLG: _from_hlg}.get(frame.color_trc, srgb_to_light)
    if (space := ColourSpace(PRIMARIES.get(frame.color_primaries, SRGB_PRIMARIES), curve)) != SRGB:
        pixels[..., :3] = space.converted(Image.fromarray(pixels))
    image = Image.fromarray(pixels)
    if pixel_shape != 1:
        image = image.resize((round(image.width * pixel_shape), image.height), Image.Resampling.LANCZOS)
    return image.rotate(frame.rotation, expand=True)


def _from_pq(level: np.ndarray) -> np.ndarray:
    """SMPTE ST 2084, with ITU-R BT.2408's white of 203 nits."""
    root = level ** (1 / 78.84375)
    return _within_white(((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578) * 1e4 / 203)


def _from_hlg(level: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100's hybrid log-gamma on a screen of 1,000 nits, with the same white."""
    scene = np.where(level <= 0.5, level**2 / 3, (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return _within_white(scene**1.2 * 1000 / 203)


def _within_white(light: np.ndarray) -> np.ndarray:
    over = (light - _KNEE).clip(0)
    return light.clip(max=_KNEE) + over / (1 + over / (1 - _KNEE))
