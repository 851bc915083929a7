"""What is being painted, and the part of the canvas that is being worked on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import Size, with_long_side
from ..imaging.sampling import read
from ..render.capacity import PairCapacity
from ..render.paintings import draw_passes
from ..render.view import View
from . import tones
from .constraints import snapped

Box = tuple[float, float, float, float]  # left, top, right and bottom, in artwork coordinates

_LIGHT_REACH = 4  # px
_FREE_EDGE = 0.7  # spacings on each side of a brushed edge, where strokes stay as they were laid
_MOST_PIXELS, _LEAST_SIDE = 2048**2, 8


@dataclass(frozen=True)
class Scene:
    """All pictures are stretched over the whole canvas, at any resolution. All but the first two are optional."""

    subject: Tensor  # [B, 3, H, W]
    under: Tensor  # the canvas before the first stroke
    shape: Size  # only its proportions matter
    spacing: float  # see `Medium`
    window: Box | None = None  # the part that is worked on, if not all
    importance: Tensor | None = None  # 1 where detail matters most
    focus: Tensor | None = None  # where strokes may start and are judged, in a close-up
    reserved: Tensor | None = None  # 1 where a close-up will follow in a glaze, and needs a light wash
    vacancy: Tensor | None = None  # the distance from the places that are left bare for close-ups; negative in them
    mask: Tensor | None = None  # where paint belongs
    clearance: Tensor | None = None  # the distance to the mask's edge, if strokes stop there; else it is a stencil
    direction: Tensor | None = None  # cos 2θ and sin 2θ of the user's directions
    guidance: float = 0.0  # how strictly strokes follow those, from 0 to 1
    capacity: PairCapacity | None = None  # of the loop that draws it

    @property
    def extent(self) -> tuple[float, float]:
        return self.shape[1] / max(self.shape), self.shape[0] / max(self.shape)

    def view(self, pixel: float) -> View:
        """The window, in pixels that are about this long in artwork coordinates."""
        left, top, right, bottom = self.window or (0, 0, *self.extent)
        pixel = max(pixel, math.sqrt((right - left) * (bottom - top) / _MOST_PIXELS))
        canvas = with_long_side(self.shape, max(round(1 / pixel), _LEAST_SIDE))
        if self.window is None:
            return View.whole(canvas, self.capacity)
        column, row, columns, rows = (round(each * max(canvas)) for each in (left, top, right - left, bottom - top))
        return View(canvas, (max(rows, _LEAST_SIDE), max(columns, _LEAST_SIDE)), row, column, self.capacity)

    def frame(self, view: View) -> tuple[tuple[float, float], tuple[float, float]]:
        """A view's top left corner, and its width and height, in artwork coordinates."""
        if self.window is None:
            return (0.0, 0.0), self.extent
        return (view.left / view.scale, view.top / view.scale), (view.size[1] / view.scale, view.size[0] / view.scale)

    def at(self, field: Tensor, points: Tensor) -> Tensor:
        """A picture of one channel at points `[B, N, K, 2]`, as `[B, N, K]`."""
        return read(field, points, self.extent)[..., 0]

    def target(self, medium: Medium, view: View, fitted: Tensor | None = None) -> Tensor:
        """What the painting should look like from a step back. `fitted` is the subject in this view, if at hand."""
        fitted = view.fitted(self.subject) if fitted is None else fitted
        target = self.within_mask(tones.in_key(fitted, medium), medium, view)
        if self.reserved is None:
            return target
        # A closing takes out the small darks, but leaves flat passages and outlines as they are, so they need no join.
        clean = -_widened(-_widened(target))
        return torch.lerp(target, clean, view.fitted(self.reserved))

    def within_mask(self, picture: Tensor, medium: Medium, view: View) -> Tensor:
        """Past a brushed edge, what is wanted is the ground as it is."""
        if self.mask is None or self.clearance is None:
            return picture
        wanted = self.mask if tones.only_adds(medium) else (self._from_the_edge() + 2).clamp(0, 1)
        return torch.lerp(view.fitted(self.under), picture, view.fitted(wanted))

    def judged(self, medium: Medium, view: View) -> Tensor | None:
        """Little along a brushed edge, which opaque paint would otherwise trace as neatly as a stencil."""
        if self.clearance is None or tones.only_adds(medium):
            return None
        return view.fitted((self._from_the_edge().abs() - 1).clamp(0.01, 1))

    def occupied(self) -> Tensor | None:
        """1 but for the places that are left bare."""
        return None if self.vacancy is None else (self.vacancy / self.spacing + 0.8).clamp(0, 1)

    def _from_the_edge(self) -> Tensor:
        assert self.clearance is not None
        return self.clearance / (_FREE_EDGE * self.spacing)

    def canvas(self, passes: Sequence[Tensor], medium: Medium, view: View) -> Tensor:
        """The painting so far, unlit."""
        on_canvas = [snapped(strokes, medium) for strokes in passes]
        under = view.fitted(self.under).expand(len(self.subject), -1, -1, -1)
        return draw_passes(on_canvas, as_fitted(medium).but(relief=0), under, view).colour


def _widened(picture: Tensor) -> Tensor:
    return F.max_pool2d(picture, 2 * _LIGHT_REACH + 1, 1, _LIGHT_REACH)


def as_fitted(medium: Medium) -> Medium:
    """The paint as a likeness is fitted in it: without the accidents of its surface, which would be painted out."""
    return medium.but(relief=0, grain=0, streaks=0, mixing=0, rim=0) if medium.goal == "likeness" else medium
