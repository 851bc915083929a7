"""Paints a subject: the job behind BrushArtist and `atelier paint`."""

import math
from dataclasses import replace
from typing import Literal

import torch
from torch import Tensor

from ..artwork import Artwork, Medium, StrokeLayer
from ..imaging.masks import fit_mask
from ..imaging.pictures import (
    Size,
    blur,
    cover,
    output_size,
    resize,
    shrink,
    single,
    size_of,
    split_alpha,
    to_image,
    with_alpha,
    with_long_side,
)
from ..render.artworks import render_artwork
from ..render.strokes import draw_strokes
from ..render.view import View
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.settings import Settings, seed_setting, setting
from ..runtime.studio import Studio
from . import constraints
from .artist import Artist
from .constraints import Pass
from .networks import ArtistNetwork
from .refine import Refinement, refine
from .technique import Laid, Scene, choose_ground, lay_passes

# Steps of refinement. A step towards fidelity runs no decoder, so it is far cheaper.
_STEPS = {
    "style": {"instant": 0, "quick": 30, "fine": 120},
    "fidelity": {"instant": 0, "quick": 100, "fine": 800},
}
_SUBJECT_SIDE = 3072  # px; no pass looks closer
_LEAST_SHARE = 0.1  # a smaller mask doesn't make strokes finer still


class PaintSettings(Settings):
    strokes: int = setting(0, "How many strokes, from 10. 0 takes the medium's own number.", 0, limits.STROKES)
    effort: Literal["instant", "quick", "fine"] = setting(
        "quick", "instant is the network alone; quick and fine refine its strokes."
    )
    seed: int = seed_setting()
    size: int = setting(0, "The picture's long side in px. 0 keeps the subject's size.", 0, limits.SIDE)
    realism: float = setting(1.0, "The paper's β while refining: higher is more literal.", 0, 8, advanced=True)
    passes: int = setting(0, "Iterations of the artist. 0 takes the medium's own number.", 0, 24, advanced=True)
    broadest: float = setting(1.0, "Scales the first pass's brush.", 0.1, 4, advanced=True)
    finest: float = setting(1.0, "Scales the last pass's brush.", 0.25, 8, advanced=True)
    dirdist: float = setting(0.0, "How much refining also lowers Dirdist to the subject.", 0, 8, advanced=True)


def medium_for(artist: Artist, settings: PaintSettings) -> Medium:
    """The artist's medium as these settings use it."""
    medium = artist.medium
    widths = medium.finest * settings.finest, medium.broadest * settings.broadest
    finest, broadest = sorted(min(max(width, 0.02), 8) for width in widths)
    strokes, passes = settings.strokes or medium.strokes, settings.passes or medium.passes
    return medium.but(strokes=strokes, passes=passes, broadest=broadest, finest=finest)


@job
def paint(
    subject: Tensor,
    artist: Artist,
    settings: PaintSettings | None = None,
    *,
    focus: Tensor | None = None,
    mask: Tensor | None = None,
    over: Artwork | None = None,
    studio: Studio | None = None,
) -> Artwork:
    """Paint one picture.

    Finer strokes go where `focus` is white. Nothing is painted where `mask` is black or the subject is
    transparent. Over an artwork, the subject and its masks are cropped to the artwork's shape.
    """
    settings, studio = settings or PaintSettings(), studio or Studio()
    medium, generator = medium_for(artist, settings), studio.generator(settings.seed)
    studio.make_room(2**29)
    network, decoder = artist.on(studio)
    shape = output_size(over.size if over else size_of(single(subject, "subject")), settings.size)
    subject, focus, mask = _placed(subject, focus, mask, over.size if over else None, studio.device)

    if over is None:
        under = choose_ground(network, medium, subject)
        base = _blank(shape, under, None if medium.ground else mask)
    else:
        under = render_artwork(over, min(max(size_of(subject)), 1024), studio=studio.part(0, 0)).to(studio.device)
        base = replace(over, size=shape)
    share = 1.0 if mask is None else max(float(mask.mean()), _LEAST_SHARE)
    scene = Scene(subject, under, shape, math.sqrt(math.prod(base.extent) * share / medium.strokes), focus, mask)

    passes, steps = constraints.plan(medium, medium.strokes, scene.spacing), _STEPS[medium.goal][settings.effort]
    laid = _lay(network, medium, scene, passes, generator, studio.part(0, 0.1 if steps else 1))
    how = Refinement(medium, scene, network, decoder, passes[-1], steps, settings.realism, settings.dirdist)
    strokes = refine(laid, how, generator, studio.part(0.1, 1)) if steps else laid.strokes
    counts, stencil = tuple(this.count for this in passes), None if mask is None else to_image(mask)
    return base.under(StrokeLayer(constraints.on_palette(strokes, medium)[0].cpu(), counts, medium, stencil))


def _placed(
    subject: Tensor, focus: Tensor | None, mask: Tensor | None, shape: Size | None, device: torch.device
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """The subject and its masks on the device, cropped to `shape` if there is one, with alpha in the mask."""
    subject, alpha = split_alpha(single(subject, "subject"))
    focus, mask = (m if m is None else fit_mask(m, size_of(subject), subject.device) for m in (focus, mask))
    if alpha is not None:
        subject, mask = with_alpha(subject, alpha)[:, :3], alpha if mask is None else mask * alpha
    focus, mask = _unless_even(focus), _unless_full(mask)

    def placed(picture: Tensor) -> Tensor:
        picture = shrink(picture, _SUBJECT_SIDE).to(device)
        return cover(picture, with_long_side(shape, max(size_of(picture)))) if shape else picture

    subject = placed(subject if mask is None else _extended(subject, mask))
    return subject, None if focus is None else placed(focus), None if mask is None else placed(mask)


@torch.no_grad()
def _lay(
    network: ArtistNetwork | None,
    medium: Medium,
    scene: Scene,
    passes: list[Pass],
    generator: torch.Generator,
    studio: Studio,
) -> Laid:
    done: list[Laid] = []

    def sketch() -> Tensor:
        size, strokes = scene.size(1 / 384), constraints.on_palette(Laid.together(done).strokes, medium)
        return draw_strokes(strokes, medium, scene.under_at(size), View.whole(size)).colour

    for laid in lay_passes(network, medium, scene, passes, generator):
        done.append(laid)
        studio.report(len(done) / len(passes), sketch)
    return Laid.together(done)


def _unless_even(focus: Tensor | None) -> Tensor | None:
    return None if focus is None or focus.min() == focus.max() else focus


def _unless_full(mask: Tensor | None) -> Tensor | None:
    if mask is not None and mask.max() == 0:
        raise AtelierError("There is nothing to paint: the mask or the subject's alpha hides all of it.")
    return None if mask is None or mask.min() == 1 else mask


def _extended(subject: Tensor, mask: Tensor) -> Tensor:
    """The subject with its own colours spread outwards, so that nothing the mask hides reaches a stroke."""
    seen = (8 * mask).clamp(max=1)
    small = shrink(torch.cat([subject * seen, seen], 1), 512)
    fill = small[:, :3].sum((2, 3), keepdim=True) / small[:, 3].sum().clamp(min=1e-9)
    for sigma in (32, 8, 2):
        colour, weight = blur(small, sigma).split([3, 1], 1)
        fill = (colour + 0.01 * fill) / (weight + 0.01)
    return torch.lerp(resize(fill, size_of(subject)), subject, seen)


def _blank(shape: Size, ground: Tensor, mask: Tensor | None) -> Artwork:
    """An artist's choice of ground suits the subject, so outside a mask the canvas stays white."""
    if mask is None:
        red, green, blue = ground.flatten().tolist()
        return Artwork(shape, (red, green, blue))
    return Artwork(shape, (1.0, 1.0, 1.0), backdrop=to_image(1 + (ground - 1) * mask))
