"""The critic: CLIP's opinion of each region of a picture, through randomly distorted views."""

import copy
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..imaging.pictures import Size, resize, scaled, size_of
from ..imaging.portable import grid_sample
from ..runtime.devices import constant
from ..runtime.memory import in_smaller_pieces
from .clip import Clip

# "A painting of" is left out on purpose: it draws psychedelic colours.
_PHRASINGS = ("{}", "a photo of {}", "a clear photo of {}", "{} on a plain background", "a realistic drawing of {}")
_NEGATIVE_WEIGHT = 0.3
_SHAPELESS = "a blurry abstract blob"
_PERSPECTIVE, _TILT = 0.2, 0.08
_BYTES_PER_VIEW_PIXEL = 1500  # ViT-B/32 in fp32; larger models fall back on running out
_GRADIENT_SCALE = 1024.0  # keeps fp16 from underflowing


@dataclass(frozen=True, eq=False)
class Prompt:
    """A prompt for a part of the canvas."""

    text: str
    box: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)  # left, top, right, bottom, in 0..1
    mask: Tensor | None = None  # over the whole canvas; the critic sees grey where it is black
    weight: float = 1.0
    views: int = 1

    @property
    def share(self) -> float:
        """Of the canvas's area."""
        left, top, right, bottom = self.box
        return (right - left) * (bottom - top)


class Augmentation(NamedTuple):
    """How the views that the critic scores are drawn."""

    side: int  # px of a view
    zoom: tuple[float, float]  # the least and greatest share of its region that a view spans
    noise: float
    aversion: float = 0.0  # to pictures of nothing in particular


def views_that_fit(clip: Clip, memory: int) -> int:
    return max(1, memory // (_BYTES_PER_VIEW_PIXEL * clip.side**2))


class Critic:
    def __init__(
        self,
        clip: Clip,
        prompts: Sequence[Prompt],
        negative: str,
        mean: Literal["arithmetic", "harmonic"],
        augmentation: Augmentation,
        canvas: Size,
        at_once: int,
        generator: torch.Generator,
    ) -> None:
        self.clip, self._mean, self.augmentation, self._canvas = clip, mean, augmentation, canvas
        self._at_once, self._generator = at_once, generator
        self.region_side = math.sqrt(min(prompt.share for prompt in prompts) * math.prod(canvas))  # px, of the smallest
        texts = [*dict.fromkeys([_SHAPELESS, negative or _SHAPELESS, *(prompt.text for prompt in prompts)])]
        phrased = clip.read([form.format(text) for text in texts for form in _PHRASINGS])
        meanings = dict(zip(texts, F.normalize(phrased.unflatten(0, (len(texts), -1)).mean(1), dim=1), strict=True))
        unwanted = _NEGATIVE_WEIGHT * meanings[negative] if negative else 0
        self._wanted, self._shapeless = [meanings[prompt.text] - unwanted for prompt in prompts], meanings[_SHAPELESS]
        device = generator.device
        self._masks = [None if prompt.mask is None else resize(prompt.mask, canvas).to(device) for prompt in prompts]
        self._weights = F.normalize(constant(tuple(prompt.weight for prompt in prompts), device), p=1, dim=0)
        self._look_at(prompts)

    def _look_at(self, prompts: Sequence[Prompt]) -> None:
        """Set out a row for each view."""
        self._prompts, device = prompts, self._generator.device
        self._texts = torch.cat([each.expand(b.views, -1) for each, b in zip(self._wanted, prompts, strict=True)])
        self._pooling = torch.block_diag(*(torch.full((b.views, 1), 1 / b.views) for b in prompts)).to(device)
        frames = [_frame(b.box, self._canvas) for b in prompts for _ in range(b.views)]
        self._frames = torch.tensor(frames, device=device)

    def augmented(self, augmentation: Augmentation) -> "Critic":
        other = copy.copy(self)
        other.augmentation = augmentation
        return other

    def glancing(self) -> "Critic":
        """This critic with half of its views, each at about half the cost. It sees the broad forms as well."""
        other = self.augmented(self.augmentation._replace(side=self.clip.glance))
        other._look_at([replace(prompt, views=math.ceil(prompt.views / 2)) for prompt in self._prompts])
        return other

    def __call__(self, pictures: Tensor) -> Tensor:
        """`[B]`: one minus the cosine, averaged over regions. All of a batch is seen through the same views."""
        views = self._views(pictures).flatten(0, 1)
        texts = (self._texts - self.augmentation.aversion * self._shapeless).repeat(len(pictures), 1)
        cosines = in_smaller_pieces(functools.partial(self._cosines, views, texts), min(self._at_once, len(views)))
        losses = 1 - cosines.view(len(pictures), -1) @ self._pooling
        if self._mean == "harmonic":
            return 1 / (self._weights / losses).sum(1)
        return (self._weights * losses).sum(1)

    def _cosines(self, views: Tensor, texts: Tensor, at_once: int) -> Tensor:
        """A view's score depends on that view alone, so its gradient can be taken at once, a few at a time."""
        if at_once < len(views):
            self._at_once = at_once  # so that later steps don't run out again
        if not views.requires_grad:
            return torch.cat([self.clip.see(some) for some in views.split(at_once)]).mul(texts).sum(1)
        scores, slopes = [], []
        for some, wanted in zip(views.detach().split(at_once), texts.split(at_once), strict=True):
            score = (self.clip.see(some.requires_grad_()) * wanted).sum(1)
            slopes.append(torch.autograd.grad(score.sum() * _GRADIENT_SCALE, some)[0])
            scores.append(score.detach())
        return torch.cat(scores) + ((views - views.detach()) * torch.cat(slopes)).sum((1, 2, 3)) / _GRADIENT_SCALE

    def _views(self, pictures: Tensor) -> Tensor:
        """`[B, views, 3, side, side]`."""
        side, device = self.augmentation.side, pictures.device
        grids = self._grids().split([prompt.views for prompt in self._prompts])
        greys = torch.rand(len(self._frames), 1, 1, 1, generator=self._generator, device=device)
        views = []
        for prompt, mask, grid in zip(self._prompts, self._masks, grids, strict=True):
            seen = torch.cat([pictures, torch.ones_like(pictures[:, :1])], 1)
            seen = seen if mask is None else seen * mask
            across = math.sqrt(prompt.share * math.prod(size_of(pictures)))
            if across > 1.3 * side:  # sampling alone would alias
                seen = resize(seen, scaled(size_of(pictures), side / across))
            sampled = grid_sample(seen.flatten(0, 1).expand(len(grid), -1, -1, -1), grid)
            views.append(sampled.unflatten(1, (-1, 4)).transpose(0, 1))
        colour, inside = torch.cat(views, 1).split([3, 1], 2)
        noise = torch.rand(colour.shape[1:], generator=self._generator, device=device).sub_(0.5)
        return colour + (greys * (1 - inside.detach())).add(noise, alpha=self.augmentation.noise)

    def _grids(self) -> Tensor:
        """A random zoom, shift, tilt, mirror and perspective for each view, in `grid_sample`'s terms."""
        random = torch.rand(8, len(self._frames), 1, 1, generator=self._generator, device=self._frames.device) * 2 - 1
        x, y, half_width, half_height, slack_x, slack_y = self._frames.T[..., None, None]
        least, most = self.augmentation.zoom
        zoom = (least + most + random[0] * (most - least)) / 2
        t = torch.linspace(-1, 1, self.augmentation.side, device=x.device)
        u, v = t * random[1].sign(), t[:, None]
        depth = zoom / (1 + _PERSPECTIVE * (random[2] * u + random[3] * v))
        tilt, roam = _TILT * random[4], (1 - zoom).abs() * 0.8 + 0.05
        across = x + half_width * ((u + tilt * v) * depth + (roam + slack_x) * random[5])
        down = y + half_height * ((v - tilt * u) * depth + (roam + slack_y) * random[6])
        return torch.stack([across, down], -1)


def _frame(box: tuple[float, float, float, float], canvas: Size) -> tuple[float, ...]:
    """A region's centre, the half-sides of a view of it, and how far a view must roam to see all of it.

    A square view of an oblong region is a little squashed and a little cropped.
    """
    left, top, right, bottom = box
    oblong = (right - left) * canvas[1] / ((bottom - top) * canvas[0])
    crop_x, crop_y = max(oblong**0.5, oblong / 2, 1), max(oblong**-0.5, 0.5 / oblong, 1)
    return left + right - 1, top + bottom - 1, (right - left) / crop_x, (bottom - top) / crop_y, crop_x - 1, crop_y - 1
