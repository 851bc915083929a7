"""Paints a video: the job behind VideoArtist and `atelier animate`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..artwork import Artwork, Medium
from ..imaging.pictures import Size, output_size, size_of
from ..painting.artist import Artist
from ..painting.easel import Easel
from ..painting.painter import paint
from ..painting.subject import Subject
from ..render.artworks import render_artwork
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.studio import Studio
from . import boil
from .border import painted_border
from .clip import Frame, Pictures, ahead, counted, followed, with_masks
from .motion import Flow, tv_l1
from .settings import AnimateSettings
from .shot import Shot

_OVERSAMPLING = 2  # times, at most; a third would double a frame's time
_TOOTH = 0.35  # of a still's. The support stays where it is, so a strong tooth looks like a dirty window.
# The blooms in a wash belong to the paper too. So they are weakened, and the strokes, which move, vary more instead.
_BLOOMS, _BROKEN = 0.3, 1.5


def animate(
    frames: Pictures,
    artist: Artist,
    settings: AnimateSettings | None = None,
    *,
    focus: Pictures | None = None,
    mask: Pictures | None = None,
    over: Artwork | None = None,
    direction: float | Tensor | None = None,
    paper: Tensor | None = None,
    flow: Flow | None = None,
    studio: Studio | None = None,
) -> Iterator[Tensor]:
    """Paint a video, a frame at a time. Nothing is kept of the frames that have been given back.

    `frames` is a batch, or any iterable of pictures. With a length, it has progress shown. `focus` and `mask` are
    one picture, or one for each frame. `flow` takes the place of the built-in optical flow. The rest is as in `paint`.
    """
    settings, studio = settings or AnimateSettings(), studio or Studio()
    count = counted(frames, focus=focus, mask=mask)
    animator, hold = _Animator(artist, settings, over, direction, paper), 1 + (settings.boil > boil.HOLDS_ABOVE)
    clip = followed(with_masks(frames, focus, mask), hold, over.size if over else None, flow or tv_l1)
    done, total = 0, f" of {count:,}" if count else ""
    # A flow of the caller's may use the GPU, which no other thread may do while a loop's step is captured.
    with closing(clip if flow else ahead(clip)) as clip:
        for frame in clip:
            here = studio.part(done / count, (done + 1) / count) if count else studio.part(0, 0)
            picture = job(animator.paint)(frame, done, here)
            if studio.stopping() and done:  # this frame's refinement has been cut short
                return
            for _ in range(frame.length):
                done += 1
                studio.report(done / count if count else 0, lambda: picture, f"frame {done:,}{total}")  # noqa: B023
                yield picture
    if not animator.has_painted:
        raise AtelierError("There is nothing to paint: the mask or the video's alpha hides all of every frame.")


def _for_video(medium: Medium, size: Size) -> Medium:
    """The medium as a film is painted in it. The scene runs off the frame, so there is no margin."""
    if medium.compositor == "glaze":
        medium = medium.but(streaks=medium.streaks * _BLOOMS, broken_colour=min(medium.broken_colour * _BROKEN, 1))
    times = min(medium.resolution // max(size), _OVERSAMPLING)
    return medium.but(margin=0, grain=medium.grain * _TOOTH, resolution=times * max(size))


class _Animator:
    """Keeps the present shot, and its last picture."""

    def __init__(
        self,
        artist: Artist,
        settings: AnimateSettings,
        over: Artwork | None,
        direction: float | Tensor | None,
        paper: Tensor | None,
    ) -> None:
        self._artist, self._settings, self._over = artist, settings, over
        self._materials: dict[str, Any] = {"over": over, "direction": direction, "paper": paper}
        self._shot: Shot | None = None
        self._border: Tensor | None = None
        self._picture, self.has_painted = torch.empty(0), False

    def paint(self, frame: Frame, number: int, studio: Studio) -> Tensor:
        size, settings = size_of(frame.source), self._settings
        shape = output_size(self._over.size if self._over else size, settings.size)
        limits.at_most(max(shape), limits.VIDEO_SIDE, "pixels on a frame's long side")
        artist, silent = self._artist.with_medium(_for_video(self._artist.medium, shape)), studio.silent()
        if frame.subject is None:
            self._shot = None
            return self._bare(frame.source, artist, silent)
        picture, *masks = frame.subject
        subject = Subject(picture.to(studio.device), *(one if one is None else one.to(studio.device) for one in masks))
        shot = self._shot
        if shot is not None and frame.motion is not None:
            if frame.motion.changed.any() or not shot.at_rest:
                shot.follow(subject, frame.motion.to(studio.device), silent)
            elif not settings.boil or number % boil.FRAMES:
                return self._picture.clone()
        if shot is None or frame.motion is None or not len(shot.tracks):  # a handful of strokes may all have left
            if self._border is None and settings.vignette and artist.medium.compositor == "glaze":
                self._border = painted_border(artist, settings, shape, silent)
            own = settings if self._border is None else settings.but(vignette=0)
            easel = Easel(subject, size, artist, own, studio, **self._materials)
            shot = self._shot = Shot(easel, artist.medium, subject, self._border, studio)
        self._picture = render_artwork(shot.artwork(settings.boil, number // boil.FRAMES), studio=silent)
        self.has_painted = True
        return self._picture.clone()

    def _bare(self, source: Tensor, artist: Artist, studio: Studio) -> Tensor:
        """The ground alone, as it looks outside a mask."""
        settings = self._settings.but(strokes=1, effort="instant", edge="stencil", vignette=0, repaint=False)
        ground, faint = torch.ones(1, 3, *size_of(source)), torch.full((1, 1, 1, 1), 1e-3)
        artwork = paint(ground, artist, settings, mask=faint, **self._materials, studio=studio)
        picture = render_artwork(replace(artwork, layers=artwork.layers[:-1]), studio=studio)
        if source.shape[1] in (2, 4) and not source[:, -1].any() and not self._over:
            return torch.cat([picture, torch.zeros_like(picture[:, :1])], 1)
        return picture
