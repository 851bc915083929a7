"""Gatys's style transfer, from coarse to fine."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..imaging.pictures import Size, blur, resize, size_of
from ..objectives.style import HALO, Style, StyleLoss, Vgg, load_slim_vgg, load_vgg
from ..optim.loop import Problem, optimize
from ..optim.optimisers import Lbfgs
from ..optim.schedules import after
from ..runtime.memory import in_smaller_pieces
from ..runtime.studio import Studio
from .pyramid import Level, with_area
from .settings import ImagineSettings

_BYTES_PER_PIXEL = 2500  # of VGG's forward and backward pass, in fp32
_SLIM_COST = 0.27  # of a step of VGG's own
_STYLE_WEIGHT = 16  # against content, at a strength of 1
_RANGE_WEIGHT = 300  # keeps values in 0..1. Outside it the clamp gives no gradient, and darks would become holes.
_STYLE_BLUR = 0.7  # σ in px. Without it, the inspiration's own pixel grain would be asked for.
_START_NOISE = 0.02  # gives texture somewhere to start in flat areas
_STEP_SCALE = 1.2  # of L-BFGS's own estimate, which falls short on this loss
_LONGEST_STEP = 0.06  # as a root mean square over the picture
# The preconditioner mixes a change with blurred copies of it.
_FINE_BLUR = 0.8  # σ in px
_SHARP_SHARE, _FINE_SHARE = 0.13, 0.31
_BROAD_SHARES = {1.8: 0.24, 6.0: 0.32}  # by the σ of a further blur. All four shares sum to 1.
# Colour moves this fast, relative to brightness. Texture that is made of hue is lost where the subject's is put back.
_COLOUR_SHARES = {"subject": 0.45, "between": 0.6, "inspiration": 0.8}


class _Stage(NamedTuple):
    """Steps that one network takes at one level."""

    vgg: Vgg
    steps: int
    step_cost: float

    def cost(self) -> float:
        return self.steps * self.step_cost


def transfer(
    subject: Tensor, styles: Sequence[Style], pyramid: Sequence[Level], settings: ImagineSettings, studio: Studio
) -> Tensor:
    """Each level starts from the subject at its size, plus the change that the level below made."""
    slim = load_slim_vgg(studio.device, studio.dtype)
    real = load_vgg(studio.part(0, 0)) if pyramid[-1].real_steps else slim
    if real is not slim and studio.device.type != "cpu":  # where narrow layers save little
        pyramid = [level._replace(real_steps=level.steps) for level in pyramid]
    studio.make_room(_BYTES_PER_PIXEL * math.prod(pyramid[-1].size))
    plans = [[_Stage(slim, steps - last, _SLIM_COST), _Stage(real, last, 1)] for _, steps, last in pyramid]
    costs = [math.prod(level.size) * sum(map(_Stage.cost, plan)) for level, plan in zip(pyramid, plans, strict=True)]
    noise = torch.randn(1, 1, *pyramid[0].size, generator=studio.generator(settings.seed), device=studio.device)
    change = _START_NOISE * noise
    for (size, *_), plan, part in zip(pyramid, plans, _shared_out(studio, costs), strict=True):
        plain = resize(subject, size).to(studio.device)
        loss_in_strips = functools.partial(objective, subject, styles, size, settings, part)
        start = plain + resize(change, size, "bicubic")
        work = functools.partial(_optimize_level, start, _COLOUR_SHARES[settings.colour], loss_in_strips, plan, part)
        rows = studio.free_memory() // (_BYTES_PER_PIXEL * size[1])
        picture = in_smaller_pieces(work, min(max(rows, HALO), size[0]), least=HALO)
        change = picture - plain
    return picture


def _shared_out(studio: Studio, costs: Sequence[float]) -> list[Studio]:
    return [studio.part(sum(costs[:at]) / sum(costs), sum(costs[: at + 1]) / sum(costs)) for at in range(len(costs))]


def objective(
    subject: Tensor, styles: Sequence[Style], size: Size, settings: ImagineSettings, studio: Studio, vgg: Vgg, rows: int
) -> StyleLoss:
    """The loss at one size, taken in strips of so many rows."""
    side, device = math.sqrt(math.prod(size)) * settings.scale, studio.device
    sized = [
        Style(blur(resize(picture, with_area(size_of(picture), side)), _STYLE_BLUR).to(device), weight)
        for picture, weight in styles
    ]
    return StyleLoss(vgg, resize(subject, size).to(device), sized, _STYLE_WEIGHT * settings.strength, rows)


def _optimize_level(
    start: Tensor,
    colour_share: float,
    loss_in_strips: Callable[[Vgg, int], StyleLoss],
    stages: Sequence[_Stage],
    studio: Studio,
    rows: int,
) -> Tensor:
    optimiser = Lbfgs(torch.zeros_like(start), _LONGEST_STEP)

    def picture(values: Tensor) -> Tensor:
        return start + _preconditioned(values, colour_share)

    def loss(style_loss: StyleLoss, values: Tensor, _: Tensor) -> Tensor:
        unbounded = picture(values)
        bounded = unbounded.clamp(0, 1)
        return style_loss(bounded) + _RANGE_WEIGHT * (unbounded - bounded).square().mean()

    def so_far() -> Tensor:
        return picture(optimiser.values)

    for (vgg, steps, _), part in zip(stages, _shared_out(studio, [each.cost() for each in stages]), strict=True):
        if steps:
            own_loss = functools.partial(loss, loss_in_strips(vgg, rows))
            optimize(Problem(optimiser, own_loss, after(steps), lambda _: _STEP_SCALE, so_far), part)
            optimiser.change_loss()
    return so_far().clamp(0, 1)


def _preconditioned(values: Tensor, colour_share: float = _COLOUR_SHARES["inspiration"]) -> Tensor:
    """The loss is far steeper in fine detail than in broad shapes. Evening that out about halves the steps."""
    fine = blur(values, _FINE_BLUR)
    change = _SHARP_SHARE * values + _FINE_SHARE * fine
    for sigma, share in _BROAD_SHARES.items():
        change = change + share * blur(fine, sigma)
    return torch.lerp(change.mean(1, keepdim=True), change, colour_share)
