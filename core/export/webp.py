"""A timelapse as animated WebP, encoded a frame at a time."""

from collections.abc import Iterator
from typing import IO, Any

from PIL import Image

from ..imaging.colour_spaces import srgb_profile
from .request import Product, Request
from .settings import TimelapseSettings
from .timelapse import FRAME_RATE, frames

_LAST_FRAME_MS = 1500


def check(request: Request) -> TimelapseSettings:
    film = TimelapseSettings(frames=request.settings.frames)
    return film.but(size=request.settings.size or film.size)


def make(request: Request) -> Product:
    settings = check(request)

    def write(stream: IO[bytes]) -> None:
        film = frames(request.artwork, settings, studio=request.studio)
        durations = [round(1000 / FRAME_RATE)] * (settings.frames - 1) + [_LAST_FRAME_MS]
        next(film).save(
            stream, "WEBP", save_all=True, append_images=[_Reel(film, settings.frames - 1)], duration=durations,
            quality=88, method=1, icc_profile=srgb_profile(),
        )  # fmt: skip

    return Product(write)


class _Reel:
    """Stands for one image of many frames. Pillow seeks through those in turn, where it would gather a list."""

    def __init__(self, film: Iterator[Image.Image], count: int) -> None:
        self.n_frames, self._film = count, film
        self._frame, self._at = next(film), 0

    def seek(self, frame: int) -> None:
        while self._at < frame:
            self._frame, self._at = next(self._film), self._at + 1

    def __getattr__(self, name: str) -> Any:
        return getattr(self._frame, name)
