"""Writes frames as they come, to a video with its sound or to a folder. If they stop coming, those so far are kept."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from torch import Tensor

from ..files.images import save_picture
from ..files.writing import replacing
from ..imaging.pictures import opaque, size_of, to_bytes
from ..runtime.errors import AtelierError
from .clip import with_even_sides
from .formats import container_for
from .reading import Footage, opened

_QUALITY = {"crf": "16"}  # brushwork is fine detail, which the usual 23 smears
_TICK = Fraction(1, 90_000)  # seconds
_BT_709, _LIMITED_RANGE = 1, 1  # FFmpeg's numbers
_SAMPLE_RATE, _BIT_RATE = 48_000, 192_000  # of sound that must be encoded again


def write_frames(frames: Iterable[Tensor], folder: Path) -> int:
    """Returns how many were written."""
    number = 0
    for number, frame in enumerate(frames, 1):
        save_picture(frame, folder / frame_name(number))
    return number


def frame_name(number: int) -> str:
    return f"{number:06}.png"


def write_video(frames: Iterable[Tensor], path: Path, footage: Footage) -> int:
    """H.264, with each frame at the time of the footage's own, and with its sound. Returns how many it has."""
    frames = iter(frames)
    first, count, failure = next(frames), 0, None
    with replacing(path) as file, av.open(file, "w", container_for(path)) as container:
        stream = _picture_stream(container, with_even_sides(first), footage.rate)
        with closing(_sound(footage, container)) as sound:
            waiting, times = next(sound, None), itertools.pairwise(_times(footage))
            try:
                for picture, (start, end) in zip(itertools.chain([first], frames), times, strict=False):
                    container.mux(stream.encode(_frame(picture, start)))
                    count += 1
                    while waiting is not None and waiting.pts * waiting.time_base < end:
                        container.mux(waiting)
                        waiting = next(sound, None)
            except BaseException as error:  # a file that isn't closed properly can't be played at all
                failure = error
        container.mux(stream.encode())
    if isinstance(failure, AtelierError):
        raise AtelierError(f"{failure} The frames before that are in {path}.")
    if failure:
        raise failure
    return count


def _times(footage: Footage) -> Iterator[Fraction]:
    """From 0, and on past the last frame."""
    yield from (time - footage.times[0] for time in footage.times)
    yield from itertools.count(footage.times[-1] - footage.times[0] + 1 / footage.rate, 1 / footage.rate)


def _picture_stream(container: Any, like: Tensor, rate: Fraction) -> Any:
    stream = container.add_stream("libx264", rate.limit_denominator(1001), _QUALITY)
    codec = stream.codec_context
    (codec.height, codec.width), codec.pix_fmt, codec.time_base = size_of(like), "yuv420p", _TICK
    codec.colorspace = codec.color_primaries = codec.color_trc = _BT_709
    codec.color_range = _LIMITED_RANGE
    return stream


def _frame(picture: Tensor, time: Fraction) -> Any:
    frame = av.VideoFrame.from_ndarray(to_bytes(with_even_sides(opaque(picture))), "rgb24")
    frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
    frame.pts, frame.time_base = round(time / _TICK), _TICK
    return frame


def _sound(footage: Footage, container: Any) -> Any:
    """Packets for the container, timed from the first frame. AAC is copied, and any other sound is made into it."""
    if footage.pictures is not None:
        return
    with opened(footage.path) as source:
        # An iPhone adds a track of spatial sound, which FFmpeg can't decode.
        track = next((each for each in source.streams.audio if each.codec_context is not None), None)
        if track is None:
            return
        if track.codec_context.name == "aac":
            stream, packets = container.add_stream_from_template(track), source.demux(track)
        else:
            stream = container.add_stream("aac", _SAMPLE_RATE, layout="stereo", bit_rate=_BIT_RATE)
            pieces = itertools.chain(source.decode(track), [None])
            packets = (packet for piece in pieces for packet in stream.encode(piece))
        for packet in packets:
            if packet.pts is not None:
                packet.pts = packet.dts = packet.pts - round(footage.times[0] / packet.time_base)
                packet.stream = stream
                yield packet
