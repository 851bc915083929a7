"""Animated WebP, encoded a frame at a time."""

from collections.abc import Iterator
from typing import IO

from PIL import Image

_FRAME_MS, _LAST_FRAME_MS = 42, 1500


class _Reel(Image.Image):
    """Pillow gathers a list of frames in memory, but seeks through one multi-frame image lazily."""

    def __init__(self, frames: Iterator[Image.Image], count: int) -> None:
        super().__init__()
        self._frames, self.n_frames, self._at = frames, count, -1
        self.seek(0)

    def tell(self) -> int:
        return self._at

    def seek(self, frame: int) -> None:
        while self._at < frame:
            image = next(self._frames)
            self.im, self._mode, self._size, self._at = image.im, image.mode, image.size, self._at + 1


def write_webp(frames: Iterator[Image.Image], count: int, stream: IO[bytes]) -> None:
    durations = [_FRAME_MS] * (count - 1) + [_LAST_FRAME_MS]
    _Reel(frames, count).save(stream, "WEBP", save_all=True, duration=durations, quality=88, method=1)
