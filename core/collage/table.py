"""The work table: what a collage is made from and for, and how an attempt is drawn and judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..artwork import Artwork, Cutout, Patch, PatchLayer
from ..imaging.pictures import Size, blur, resize
from ..objectives.clip import Clip
from ..objectives.critic import Brief, Critic, Gaze, views_that_fit
from ..objectives.dirdist import direction_field, distance_to
from ..render.artworks import render_artwork
from ..render.atlas import SHADOW, Atlas, level_for
from ..render.blends import Paste, paste
from ..render.capacity import capacity_for
from ..render.view import View
from ..runtime.devices import constant
from ..runtime.studio import Studio
from .fitting import Fitter
from .regions import Region, tidy
from .settings import CollageSettings
from .transforms import GROW, SHRINK, Transforms

_ZOOM, _NOISE, _AVERSION = (0.65, 1.2), 0.25, 0.3
_COVER, _LONE_COVER = 4.0, 1.5  # of the canvas by the patches' squares
_TARGET_BESIDE_PROMPT = 0.2  # a target's logarithmic error ranges more widely than a cosine


@dataclass(frozen=True)
class Commission:
    settings: CollageSettings
    cutouts: tuple[Cutout, ...]  # those of `earlier` first
    regions: Sequence[Region]
    briefs: Sequence[Brief]
    clip: Clip | None
    base: Artwork  # what lies under the patches
    earlier: PatchLayer | None  # patches to resume
    canvas: Size  # at which the collage is judged
    count: int
    target: Tensor | None

    @property
    def one_subject(self) -> bool:
        """A lone prompt makes a figure on a ground. Regions and targets fill the canvas."""
        return self.target is None and not self.regions


class Table:
    def __init__(self, commission: Commission, studio: Studio) -> None:
        c, settings = commission, commission.settings
        self.commission, self.view = c, View.whole(c.canvas, capacity_for(studio))
        self.first_ground = constant(c.base.background, studio.device)
        generator, cover = studio.generator(settings.seed), _LONE_COVER if c.one_subject else _COVER
        self.transforms = Transforms(settings, c.cutouts, c.regions, c.base.extent, c.count, cover, generator)
        self.fitter = Fitter(c.cutouts, self.transforms)
        self.how = Paste(settings.blend, settings.shadow * (settings.blend == "paper"), settings.invert)
        self.critic = None
        if c.clip is not None:
            gaze, negative = Gaze(c.clip.side, _ZOOM, _NOISE, _AVERSION), tidy(settings.negative)
            at_once = views_that_fit(c.clip, studio.free_memory())
            self.critic = Critic(c.clip, c.briefs, negative, settings.mean, gaze, c.canvas, at_once, generator)
        self._field = direction_field(c.target) if c.target is not None and settings.dirdist else None
        self.under = None
        if c.base.layers or c.base.backdrop:
            under = render_artwork(c.base, max(c.canvas), studio=studio.part(0, 0))
            self.under = resize(under, c.canvas).to(studio.device)

        # Every cut-out, at every size that a patch can reach.
        sizes = self.transforms.first_sizes() + (c.earlier.patches[:, Patch.SIZE].tolist() if c.earlier else [])
        least, most = level_for(
            2 * self.view.scale * torch.tensor([0.99 * SHRINK * min(sizes), 1.01 * GROW * max(sizes)])
        ).tolist()
        wanted = [(source, level) for source in range(len(c.cutouts)) for level in (*range(least, most + 1), SHADOW)]
        self._atlas = Atlas(c.cutouts, wanted, studio.device)

    def bare(self, ground: Tensor) -> Tensor:
        """What lies under the patches. `ground` is a colour for all individuals, or one for each."""
        return ground.reshape(-1, 3, 1, 1) if self.under is None else self.under

    def draw(
        self, patches: Tensor, sources: Tensor, ground: Tensor, opacity: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The pictures, and the patches' cover."""
        under = self.bare(ground)
        return paste(self.transforms.tied(patches), sources, self._atlas, self.how, under, self.view, opacity)

    def judge(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each picture's loss, and its score as users are shown it."""
        settings, target = self.commission.settings, self.commission.target
        loss = score = torch.zeros_like(pictures[:, 0, 0, 0])
        if target is not None:
            miss = pictures - target
            error = miss.square().mean((1, 2, 3)) + 1e-6
            # The blurred term puts tone and colour before a cut-out's own texture.
            loss, score = (error + 2 * blur(miss, 2.0).square().mean((1, 2, 3))).log() / 2, -10 * error.log10()
            if self._field is not None:
                loss = loss + settings.dirdist * (distance_to(self._field, pictures) + 0.01).log()
        if self.critic:
            opinion = self.critic(pictures)
            loss, score = opinion + _TARGET_BESIDE_PROMPT * settings.target_weight * loss, 1 - opinion
        return loss, score.detach()
