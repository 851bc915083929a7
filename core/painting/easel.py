"""Sets a subject up for painting: the ground, the scene that strokes are laid in, and the artwork that they make."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Artwork, Medium, StrokeLayer
from ..imaging.pictures import Size, opaque, output_size, resize, size_of, to_image, with_long_side
from ..render.artworks import render_artwork
from ..runtime.studio import Studio
from . import edges
from .artist import Artist
from .attention import Attention, attend
from .clarity import with_clarity, with_crisp_eyes
from .constraints import laid_only
from .directions import wanted_directions
from .goals import Painter
from .ground import choose_ground
from .masking import with_masking_fluid
from .revising import scraped
from .scans import with_paper
from .scene import Scene
from .settings import PaintSettings, medium_for
from .subject import Subject, both
from .tones import exposed_for_paper, fixed_ground, paper_white

_UNDER_SIDE = 1024  # px at which an artwork is seen, when it is painted over
_LEAST_SHARE = 0.02  # of the strokes, however small the mask
_WORKING_MEMORY = 2**29


class Sitting(NamedTuple):
    """One subject on the easel."""

    scene: Scene
    attention: Attention
    base: Artwork  # what the strokes are laid on
    stencil: Tensor | None  # what cuts them off


class Easel:
    """All that is chosen once, for a picture or for every frame of a shot."""

    def __init__(
        self,
        given: Subject,
        size: Size,  # of the subject before it was prepared
        artist: Artist,
        settings: PaintSettings,
        studio: Studio,
        over: Artwork | None = None,
        direction: float | Tensor | None = None,
        paper: Tensor | None = None,
    ) -> None:
        # No stroke depends on the size that is asked for, so a change of it needs only a render.
        self.shape, self._size = over.size if over else size, painting_size(size, over, settings)
        studio.make_room(_WORKING_MEMORY)
        self.share = painted_share(given)
        medium, (network, decoder) = medium_for(artist.medium, settings, self.share), artist.on(studio)
        medium, paper = (medium, None) if paper is None else with_paper(medium, paper)
        medium = medium if direction is None else medium.but(angles=0)  # the user's directions come first
        self.painter = Painter(network, decoder, medium, settings, studio.generator(settings.seed))
        self.white = paper_white(given.picture) if medium.compositor == "glaze" else None
        self._direction = None if direction is None else wanted_directions(direction).to(studio.device)
        self._over, self._paper, self._studio = over, paper, studio
        self.ground = self.ground_for(self.exposed(given).picture)

    def exposed(self, given: Subject) -> Subject:
        return given if self.white is None else given._replace(picture=exposed_for_paper(given.picture, self.white))

    def ground_for(self, picture: Tensor) -> Tensor:
        if self._paper is None:
            return choose_ground(self.painter.network, self.painter.medium, picture)
        return _cut(self._paper, self.shape)

    def set_up(self, given: Subject, attention: Attention | None = None) -> Sitting:
        """Without `attention`, the subject is searched for what matters."""
        medium, settings, given = self.painter.medium, self.painter.settings, self.exposed(given)
        attention = attention or attend(given.picture, given.focus, both(given.mask, given.alpha), medium)
        picture = with_clarity(given.picture, medium, attention.importance, attention.skin)
        for eyes in filter(lambda each: each.touches, attention.close_ups):
            picture = with_crisp_eyes(picture, eyes)
        given = given._replace(picture=picture)
        brushed, stencil = _edges(given, medium, settings, attention.skin, framed=self._over is None)
        over = scraped(self._over, given.mask) if settings.repaint else self._over
        if over is None:
            primed = None if fixed_ground(medium) else _primed(brushed, given.mask)
            base = _blank(self.shape, self.ground, primed, given.alpha)
        else:
            base = over
        scene = Scene(
            given.picture,
            _seen(base, min(max(size_of(given.picture)), _UNDER_SIDE), self._studio),
            self.shape,
            math.sqrt(math.prod(base.extent) * self.share / medium.strokes),
            importance=attention.importance,
            mask=both(brushed, stencil),
            clearance=None if brushed is None else edges.clearance(brushed),
            direction=self._direction,
            guidance=0.0 if self._direction is None else settings.direction_strength,
        )
        return Sitting(scene, attention, base, stencil)

    def artwork(self, sitting: Sitting, passes: Sequence[Tensor]) -> Artwork:
        medium, stencil, importance = self.painter.medium, sitting.stencil, sitting.attention.importance
        passes = [laid_only(each) for each in passes if each.shape[1]]
        strokes, counts = torch.cat(passes, 1)[0].cpu(), tuple(each.shape[1] for each in passes)
        if medium.compositor == "glaze" and importance is not None:
            stencil = with_masking_fluid(stencil, sitting.scene.subject, importance)
        layer = StrokeLayer(strokes, counts, medium, None if stencil is None else to_image(stencil))
        return replace(sitting.base.under(layer), size=self._size)


def painting_size(subject: Size, over: Artwork | None, settings: PaintSettings) -> Size:
    return output_size(over.size if over else subject, settings.size)


def painted_share(given: Subject) -> float:
    """Of the canvas."""
    region = both(given.mask, given.alpha)
    return 1.0 if region is None else max(float(region.mean()), _LEAST_SHARE)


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
