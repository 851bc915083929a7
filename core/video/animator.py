"""Keeps the present shot in each layer, and draws its frames."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..artwork import Artwork
from ..imaging.pictures import Size, output_size, size_of
from ..painting.artist import Artist
from ..painting.attention import Attention, attend
from ..painting.easel import Easel, painted_share
from ..painting.painter import paint
from ..painting.settings import medium_for
from ..painting.subject import Subject, both
from ..render.artworks import render_artwork
from ..runtime import limits
from ..runtime.jobs import job
from ..runtime.studio import Studio
from . import boil
from .border import painted_border
from .layers import Layer, layers
from .motion import Motion
from .settings import AnimateSettings
from .shot import Shot
from .spans import Span


class Animator:
    def __init__(
        self,
        artist: Artist,
        settings: AnimateSettings,
        over: Artwork | None,
        direction: float | Tensor | None,
        paper: Tensor | None,
    ) -> None:
        self._layers, self._settings, self._over = layers(artist, settings), settings, over
        self._materials: dict[str, Any] = {"over": over, "direction": direction, "paper": paper}
        self._shots: list[Shot] = []
        self._border: Tensor | None = None
        self._picture, self._moving, self.has_painted = torch.empty(0), False, False

    def search(self, subject: Subject) -> Attention:
        """What matters in a frame. Any thread may call it."""
        artist, settings, *_ = self._layers[-1]
        medium = medium_for(artist.medium, settings, painted_share(subject))
        return attend(subject.picture, None, both(subject.mask, subject.alpha), medium)

    @job
    def paint(self, span: Span, studio: Studio) -> None:
        source = span.frames[0].source
        shape = output_size(self._over.size if self._over else size_of(source), self._settings.size)
        limits.at_most(max(shape), limits.VIDEO_SIDE, "pixels on a frame's long side")
        subjects = [_on(frame.subject, studio.device) for frame in span.frames if frame.subject is not None]
        if not subjects:
            self._shots, self._picture = [], self._bare(source, self._layers[0].at(shape), studio.silent())
        elif span.steps:
            self._moving = any(step.changed.any() for step in span.steps) or not all(s.at_rest for s in self._shots)
            if self._moving:
                motion = Motion(span.steps, studio.device)
                for shot in self._shots:
                    shot.follow(subjects, motion, span.found, studio.silent())
        else:
            found, count = self.search(subjects[0]), len(self._layers)
            self._shots = [
                self._begun(
                    layer.at(shape), subjects[0], found, source, shape, studio.part(at / count, (at + 1) / count)
                )
                for at, layer in enumerate(self._layers)
            ]
            self._moving = self.has_painted = True

    @job
    def picture(self, at: int, number: int, studio: Studio) -> Tensor:
        """A frame of the span that was painted last, by its place there and in the video."""
        amount, drawing = self._settings.boil, number // boil.FRAMES
        if self._shots and (self._moving or (amount and not number % boil.FRAMES)):
            artwork, *above = (shot.artwork(at if self._moving else -1, amount, drawing) for shot in self._shots)
            for each in above:
                artwork = artwork.under(each.layers[-1])
            self._picture = render_artwork(artwork, studio=studio.silent())
        return self._picture.clone()

    def _begun(
        self, layer: Layer, given: Subject, found: Attention, source: Tensor, shape: Size, studio: Studio
    ) -> Shot:
        artist, settings, *_ = layer
        border = None
        if settings.vignette and artist.medium.compositor == "glaze":
            if self._border is None:
                self._border = painted_border(artist, settings, shape, studio.silent())
            border, settings = self._border, settings.but(vignette=0)
        given = given._replace(picture=layer.subject(given.picture))
        easel = Easel(given, size_of(source), artist, settings, studio, **self._materials)
        return Shot(layer, easel, given, found, border, studio)

    def _bare(self, source: Tensor, layer: Layer, studio: Studio) -> Tensor:
        """The ground alone, as it looks outside a mask."""
        settings = self._settings.but(strokes=1, effort="instant", edge="stencil", vignette=0, repaint=False)
        ground, faint = torch.ones(1, 3, *size_of(source)), torch.full((1, 1, 1, 1), 1e-3)
        artwork = paint(ground, layer.artist, settings, mask=faint, **self._materials, studio=studio)
        picture = render_artwork(replace(artwork, layers=artwork.layers[:-1]), studio=studio)
        if source.shape[1] in (2, 4) and not source[:, -1].any() and not self._over:
            return torch.cat([picture, torch.zeros_like(picture[:, :1])], 1)
        return picture


def _on(subject: Subject, device: torch.device) -> Subject:
    picture, *masks = subject
    return Subject(picture.to(device), *(each if each is None else each.to(device) for each in masks))
