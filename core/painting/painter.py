"""Paints a subject: the job behind BrushArtist and `atelier paint`."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..artwork import Artwork, Medium, StrokeLayer
from ..imaging.pictures import Size, opaque, output_size, resize, single, size_of, to_image, with_long_side
from ..render.artworks import render_artwork
from ..runtime.jobs import job
from ..runtime.studio import Studio
from . import edges
from .artist import Artist
from .attention import attend
from .brushwork import brushwork
from .directions import wanted_directions
from .goals import Painter
from .ground import choose_ground
from .masking import with_masking_fluid
from .revising import scraped
from .scans import with_paper
from .scene import Scene
from .settings import PaintSettings, medium_for
from .subject import Subject, both, prepared
from .tones import exposed_for_paper, fixed_ground

_UNDER_SIDE = 1024  # px at which an artwork is seen, when it is painted over
_LEAST_SHARE = 0.02  # of the strokes, however small the mask
_WORKING_MEMORY = 2**29


@job
def paint(
    subject: Tensor,
    artist: Artist,
    settings: PaintSettings | None = None,
    *,
    focus: Tensor | None = None,
    mask: Tensor | None = None,
    over: Artwork | None = None,
    direction: float | Tensor | None = None,
    paper: Tensor | None = None,
    studio: Studio | None = None,
) -> Artwork:
    """Paint one picture.

    What `focus` marks is painted again from close by. Strokes keep to where `mask` is white, and nothing is painted
    where the subject is transparent. They follow `direction`: degrees anticlockwise from level, or a picture's lines.
    `paper` is a scan. Over an artwork, the subject and its masks are cropped to the artwork's shape.
    """
    settings, studio, subject = settings or PaintSettings(), studio or Studio(), single(subject, "subject")
    shape = output_size(over.size if over else size_of(subject), settings.size)
    studio.make_room(_WORKING_MEMORY)
    given = prepared(subject, focus, mask, over.size if over else None, studio.device)
    region = both(given.mask, given.alpha)
    share = 1.0 if region is None else max(float(region.mean()), _LEAST_SHARE)
    medium, (network, decoder) = medium_for(artist.medium, settings, share), artist.on(studio)
    medium, paper = (medium, None) if paper is None else with_paper(medium, paper)
    if medium.compositor == "glaze":
        given = given._replace(picture=exposed_for_paper(given.picture))
    attention = attend(given.picture, given.focus, region, medium)
    brushed, stencil = _edges(given, medium, settings, attention.skin, framed=over is None)

    if settings.repaint:
        over = scraped(over, given.mask)
    if over is None:
        ground = choose_ground(network, medium, given.picture) if paper is None else _cut(paper, shape)
        base = _blank(shape, ground, None if fixed_ground(medium) else _primed(brushed, given.mask), given.alpha)
    else:
        base = replace(over, size=shape)
    scene = Scene(
        given.picture,
        _seen(base, min(max(size_of(given.picture)), _UNDER_SIDE), studio),
        shape,
        math.sqrt(math.prod(base.extent) * share / medium.strokes),
        importance=attention.importance,
        mask=both(brushed, stencil),
        clearance=None if brushed is None else edges.clearance(brushed),
        direction=None if direction is None else wanted_directions(direction).to(studio.device),
        guidance=0.0 if direction is None else settings.direction_strength,
    )
    painter = Painter(network, decoder, medium, settings, studio.generator(settings.seed))
    passes = brushwork(painter, scene, attention, studio)
    strokes, counts = torch.cat(passes, 1)[0].cpu(), tuple(each.shape[1] for each in passes)
    if medium.compositor == "glaze" and attention.importance is not None:
        stencil = with_masking_fluid(stencil, given.picture, attention.importance)
    return base.under(StrokeLayer(strokes, counts, medium, None if stencil is None else to_image(stencil)))


def _edges(
    given: Subject, medium: Medium, settings: PaintSettings, heads: Tensor | None, framed: bool
) -> tuple[Tensor | None, Tensor | None]:
    """The mask that strokes stop near, and the one that cuts them off. A subject's own outline always does that."""
    amount = max(settings.vignette, medium.margin * (framed and given.mask is None and given.alpha is None))
    size = size_of(given.picture)
    vignette = edges.vignette(amount, size, settings.seed).to(given.picture.device) if amount else None
    if vignette is not None and heads is not None:
        vignette = vignette.maximum(resize(heads, size))
    if settings.edge == "stencil":
        return vignette, both(given.mask, given.alpha)
    return both(vignette, given.mask), given.alpha


def _primed(brushed: Tensor | None, mask: Tensor | None) -> Tensor | None:
    """Where the ground is tinted. It stops short of a brushed edge, which the strokes alone should draw."""
    return mask if brushed is None else resize(edges.well_inside(brushed), size_of(brushed))


def _cut(paper: Tensor, shape: Size) -> Tensor:
    height, width = with_long_side(shape, paper.shape[2])
    return paper[..., :height, :width]


def _blank(shape: Size, ground: Tensor, inside: Tensor | None, alpha: Tensor | None) -> Artwork:
    """An artist's choice of ground suits the subject, so it lies only `inside`, and the canvas is white around it."""
    red, green, blue = ground.mean((0, 2, 3)).tolist() if inside is None or alpha is not None else (1.0, 1.0, 1.0)
    if inside is not None:
        ground = 1 + (ground - 1) * inside
    if alpha is not None:
        ground = torch.cat([resize(ground.to(alpha.device), size_of(alpha)), alpha], 1)
    return Artwork(shape, (red, green, blue), backdrop=None if ground.numel() == 3 else to_image(ground))


def _seen(base: Artwork, side: int, studio: Studio) -> Tensor:
    """What the first stroke is laid on."""
    if not base.layers and (base.backdrop is None or base.transparent):
        return torch.tensor(base.background, device=studio.device).view(1, 3, 1, 1)
    return opaque(render_artwork(base, side, studio=studio.part(0, 0))).to(studio.device)
