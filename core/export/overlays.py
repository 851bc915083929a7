"""An artwork as pictures that add up to it when they are laid over each other.

Light, grain and summed blends depend on what is underneath, so a part rendered alone would not add up. Instead
the artwork is rendered before and after the part, and the overlay is what turns the one into the other.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from ..artwork import Artwork, Cutout, Layer, PatchLayer, Stroke, StrokeLayer
from ..imaging.pictures import from_image, opaque, to_image
from ..render.artworks import render_image
from ..render.outlines import outlines
from ..render.patches import affine
from ..render.view import View
from ..runtime.studio import Studio
from . import parts

_SPREAD = 0.01  # of the long side: how far beyond its outline a stroke can tint the picture
_PIECE = 512  # px; overlays are solved a piece at a time


class Overlay(NamedTuple):
    name: str
    window: View
    draw: Callable[[Studio], Image.Image]  # gives RGBA; a layer's overlays must be drawn in order
    multiplies: bool = False  # as a glaze does; otherwise it covers


@dataclass
class Overlays:
    """The overlays of one layer of an artwork, within one window. Listing them draws nothing."""

    artwork: Artwork
    index: int
    within: View
    background: bool
    _so_far: Image.Image | None = None  # the artwork as it stands under the next overlay

    def __iter__(self) -> Iterator[Overlay]:
        layer = self.artwork.layers[self.index]
        if isinstance(layer, StrokeLayer):
            overlays = self._passes(layer)
        elif parts.is_summed(layer):
            overlays = iter(
                [Overlay("Patches", self.within, lambda studio: self._solved(layer, layer, self.within, studio))]
            )
        else:
            overlays = self._patches(layer)
        return (overlay for overlay in overlays if min(overlay.window.size) > 0)

    def _patches(self, layer: PatchLayer) -> Iterator[Overlay]:
        kinds = [(" shadow", parts.shadows(layer))] if layer.shadow else []
        for row, (ending, kind) in itertools.product(
            parts.lowest_first(layer), [*kinds, ("", replace(layer, shadow=0.0))]
        ):
            one = parts.some_patches(kind, [row])
            one = replace(one, cutouts=(kind.cutouts[int(one.sources)],), sources=torch.zeros_like(one.sources))
            centre, reach = one.patches[0, :2], affine(one.patches[0]).abs() @ _with_fringe(one.cutouts[0])
            window = _cut(self.within, centre - reach, centre + reach)
            yield Overlay(one.cutouts[0].name + ending, window, functools.partial(self._alone, one, window))

    def _passes(self, layer: StrokeLayer) -> Iterator[Overlay]:
        if layer.mask:
            self.within = _cut(self.within, *_mask_corners(layer.mask, self.artwork.extent))
        glazed = layer.medium.compositor == "glaze"
        if glazed:  # the paper's tooth also catches the light, and a glaze can only darken
            bare = parts.first_marks(layer, 0)
            yield Overlay("Paper", self.within, functools.partial(self._solved, bare, bare, self.within))
        ends = itertools.accumulate(layer.passes)
        for number, (one, end) in enumerate(zip(parts.passes(layer), ends, strict=True), 1):
            brings_the_grain = number == 1 and not glazed and layer.medium.grain > 0
            if brings_the_grain or len(one):
                window = self.within if brings_the_grain else _cut(self.within, *_stroke_corners(one))
                draw = functools.partial(self._solved, None if glazed else one, parts.first_marks(layer, end), window)
                yield Overlay(f"Pass {number}", window, draw, glazed)
        # Shrinking oversampled paint leaves a light fringe beside a dark edge, which no glaze can make.
        if glazed and layer.medium.resolution > self.within.scale:
            yield Overlay("Edges", self.within, functools.partial(self._solved, bare, layer, self.within))

    def _alone(self, part: Layer, window: View, studio: Studio) -> Image.Image:
        return render_image(replace(self.artwork, layers=(part,)), background=False, studio=studio, window=window)

    def _over_the_rest(self, layers: tuple[Layer, ...], window: View, studio: Studio) -> Image.Image:
        artwork = replace(self.artwork, layers=self.artwork.layers[: self.index] + layers)
        return render_image(artwork, background=self.background, studio=studio, window=window)

    def _solved(self, part: Layer | None, with_part: Layer, window: View, studio: Studio) -> Image.Image:
        """The overlay that brings the layer up to `with_part`. It covers where `part` does, or multiplies if none."""
        if self._so_far is None:
            self._so_far = self._over_the_rest((), self.within, studio.part(0, 0))
        image = Image.new("RGBA", window.size[::-1]) if part is None else self._alone(part, window, studio.part(0, 0.4))
        whole = self._over_the_rest((with_part,), window, studio.part(0.4, 1))
        left, top = window.left - self.within.left, window.top - self.within.top
        for piece in View.whole(window.size).pieces(_PIECE):
            studio.check()
            before, after = from_image(self._so_far.crop(_box(piece, left, top))), from_image(whole.crop(_box(piece)))
            if part is None:
                passed = (opaque(after) + 1e-6) / (opaque(before) + 1e-6)
                if after.shape[1] == 3:  # what the glaze fails to lighten is left for a later overlay
                    whole.paste(to_image(torch.minimum(before, after)), (piece.left, piece.top))
                before, after = torch.ones_like(passed), passed.clamp_(max=1)
            cover = from_image(image.crop(_box(piece)).getchannel("A"))
            image.paste(to_image(_between(before, after, cover)), (piece.left, piece.top))
        self._so_far.paste(whole, (left, top))
        return image


def _between(before: Tensor, after: Tensor, cover: Tensor) -> Tensor:
    """The RGBA that gives `after` over `before`. Its alpha is `cover`, or more where no colour could do that."""
    before, after = (each if each.shape[1] == 3 else each[:, :3] * each[:, 3:] for each in (before, after))
    change = after - before
    room = torch.where(change > 0, 1 - before, before).clamp_(min=1e-6)
    alpha = torch.maximum(cover, (change.abs() / room).amax(1, keepdim=True)).mul_(255).sub_(0.01).ceil_().div_(255)
    colour = (before + change / alpha.clamp(min=1e-6)) * (alpha > 0)  # blank where unseen, so that it compresses
    return torch.cat([colour, alpha], 1)


def _stroke_corners(layer: StrokeLayer) -> tuple[Tensor, Tensor]:
    strokes = layer.strokes.clone()
    strokes[:, Stroke.WIDTH] *= 1 + strokes[:, Stroke.SOFTNESS]
    points = outlines(strokes, 1).flatten(0, 1)
    return points.amin(0) - _SPREAD, points.amax(0) + _SPREAD


def _with_fringe(cutout: Cutout) -> Tensor:
    """A cut-out's extent, and the texel around it that an enlargement fades through."""
    return torch.tensor(cutout.extent) + 2 / max(cutout.image.size)


def _mask_corners(mask: Image.Image, extent: tuple[float, float]) -> tuple[Tensor, Tensor]:
    """In artwork coordinates. A mask's edge runs on beyond the canvas."""
    box, size = torch.tensor(mask.getbbox() or (0, 0, 0, 0)), torch.tensor(mask.size)
    low, high = (box[:2] - 1.0).where(box[:2] > 0, -math.inf), (box[2:] + 1.0).where(box[2:] < size, math.inf)
    return low / size * torch.tensor(extent), high / size * torch.tensor(extent)


def _cut(view: View, low: Tensor, high: Tensor) -> View:
    """The part of a view between two corners in artwork coordinates. It may be empty."""
    start, end = torch.tensor(_box(view)).float().view(2, 2)
    left, top = (low * view.scale - 2).clamp(start, end).floor().int().tolist()
    right, bottom = (high * view.scale + 2).clamp(start, end).ceil().int().tolist()
    return View(view.canvas, (max(bottom - top, 0), max(right - left, 0)), top, left)


def _box(view: View, left: int = 0, top: int = 0) -> tuple[int, int, int, int]:
    left, top = left + view.left, top + view.top
    return left, top, left + view.size[1], top + view.size[0]
