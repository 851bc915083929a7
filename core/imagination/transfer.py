"""Gatys's style transfer, from coarse to fine."""

import functools
import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..imaging.pictures import Size, blur, resize, size_of
from ..objectives.style import HALO, Style, StyleLoss, load_vgg
from ..optim.loop import Problem, optimize
from ..optim.optimisers import Lbfgs
from ..optim.schedules import after
from ..runtime.memory import in_smaller_pieces
from ..runtime.studio import Studio
from .pyramid import Level, with_area
from .settings import ImagineSettings

_BYTES_PER_PIXEL = 2500  # of VGG's forward and backward pass, in fp32
_STYLE_WEIGHT = 16  # against content, at a strength of 1
_RANGE_WEIGHT = 10  # pulls values back into 0..1, outside which the clamp gives no gradient
_STYLE_BLUR = 0.7  # σ in px. Without it, the inspiration's own pixel grain would be asked for.
_START_NOISE = 0.02  # gives texture somewhere to start in flat areas
_STEP_SCALE = 1.2  # of L-BFGS's own estimate, which falls short on this loss
_LONGEST_STEP = 0.06  # as a root mean square over the picture
# The preconditioner mixes a change with blurred copies of it.
_FINE_BLUR = 0.8  # σ in px
_SHARP_SHARE, _FINE_SHARE = 0.13, 0.31
_BROAD_SHARES = {1.8: 0.24, 6.0: 0.32}  # by the σ of a further blur. All four shares sum to 1.
_COLOUR_SHARE = 0.8  # colour moves this fast, relative to brightness


def transfer(
    subject: Tensor, styles: Sequence[Style], pyramid: Sequence[Level], settings: ImagineSettings, studio: Studio
) -> Tensor:
    """Each level starts from the subject at its size, plus the change that the level below made."""
    load_vgg(studio.part(0, 0))
    studio.make_room(_BYTES_PER_PIXEL * math.prod(pyramid[-1].size))
    costs = [math.prod(size) * steps for size, steps in pyramid]
    noise = torch.randn(1, 1, *pyramid[0].size, generator=studio.generator(settings.seed), device=studio.device)
    change = _START_NOISE * noise
    for level, (size, steps) in enumerate(pyramid):
        plain = resize(subject, size).to(studio.device)
        part = studio.part(sum(costs[:level]) / sum(costs), sum(costs[: level + 1]) / sum(costs))
        loss_in_strips = functools.partial(objective, subject, styles, size, settings, part)
        work = functools.partial(_optimize_level, plain + resize(change, size, "bicubic"), loss_in_strips, steps, part)
        rows = studio.free_memory() // (_BYTES_PER_PIXEL * size[1])
        picture = in_smaller_pieces(work, min(max(rows, HALO), size[0]), least=HALO)
        change = picture - plain
    return picture


def objective(
    subject: Tensor, styles: Sequence[Style], size: Size, settings: ImagineSettings, studio: Studio, rows: int
) -> StyleLoss:
    """The loss at one size, taken in strips of so many rows."""
    side, device = math.sqrt(math.prod(size)) * settings.scale, studio.device
    sized = [
        Style(blur(resize(picture, with_area(size_of(picture), side)), _STYLE_BLUR).to(device), weight)
        for picture, weight in styles
    ]
    return StyleLoss(load_vgg(studio), resize(subject, size).to(device), sized, _STYLE_WEIGHT * settings.strength, rows)


def _optimize_level(
    start: Tensor, loss_in_strips: Callable[[int], StyleLoss], steps: int, studio: Studio, rows: int
) -> Tensor:
    style_loss, optimiser = loss_in_strips(rows), Lbfgs(torch.zeros_like(start), _LONGEST_STEP)

    def picture(values: Tensor) -> Tensor:
        return start + _preconditioned(values)

    def loss(values: Tensor, _: Tensor) -> Tensor:
        unbounded = picture(values)
        bounded = unbounded.clamp(0, 1)
        return style_loss(bounded) + _RANGE_WEIGHT * (unbounded - bounded).square().mean()

    problem = Problem(optimiser, loss, after(steps), lambda _: _STEP_SCALE, lambda: picture(optimiser.values))
    return picture(optimize(problem, studio)).clamp(0, 1)


def _preconditioned(values: Tensor) -> Tensor:
    """The loss is far steeper in fine detail than in broad shapes. Evening that out about halves the steps."""
    fine = blur(values, _FINE_BLUR)
    change = _SHARP_SHARE * values + _FINE_SHARE * fine
    for sigma, share in _BROAD_SHARES.items():
        change = change + share * blur(fine, sigma)
    return torch.lerp(change.mean(1, keepdim=True), change, _COLOUR_SHARE)
