"""The imagination: a subject in the texture of an inspiration, by style transfer from coarse to fine."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Literal

import torch
from torch import Tensor

from ..imaging.masks import fit_mask
from ..imaging.pictures import (
    Size,
    blur,
    opaque,
    output_size,
    resize,
    scaled,
    shrink,
    single,
    size_of,
    split_alpha,
    with_alpha,
)
from ..objectives.style import StyleLoss, load_vgg
from ..optim.loop import Problem, after, optimize
from ..optim.optimisers import Lbfgs
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.memory import in_smaller_pieces
from ..runtime.settings import Settings, seed_setting, setting
from ..runtime.studio import Studio

# For each effort: the side of a square with the area that is worked at, and the steps taken there.
LADDERS = {
    "draft": ((128, 30), (181, 20), (256, 25)),
    "normal": ((128, 20), (181, 10), (256, 42), (362, 35), (512, 40)),
    "fine": ((128, 40), (181, 40), (256, 60), (362, 50), (512, 50), (724, 35), (1024, 25)),
}
_INSPIRATION_SHARE = {"subject": 0.0, "between": 0.5, "inspiration": 1.0}
_BYTES_PER_PIXEL = 2500  # of VGG's forward and backward pass, in fp32
_LEAST_SIDE, _LEAST_ROWS = 16, 48
_STYLE_WEIGHT = 16  # against content, at a strength of 1
_PACE, _LONGEST_STEP = 1.2, 0.06


class ImagineSettings(Settings):
    effort: Literal["draft", "normal", "fine"] = setting(
        "normal", "draft is for trying inspirations. The texture is made at 256², 512² or 1024²."
    )
    strength: float = setting(1.0, "How far the inspiration's texture takes over.", 0.01, 20)
    scale: float = setting(1.0, "The size of the inspiration's features.", 0.125, 2)
    colour: Literal["subject", "between", "inspiration"] = setting(
        "subject", "Where colours come from. subject keeps its hue and saturation."
    )
    seed: int = seed_setting()
    size: int = setting(0, "The long side in px. 0 keeps the subject's size.", 0, limits.SIDE, advanced=True)


@job
def imagine(
    subject: Tensor,
    inspirations: Tensor | Sequence[Tensor],
    settings: ImagineSettings | None = None,
    *,
    weights: Sequence[float] | None = None,
    mask: Tensor | None = None,
    studio: Studio | None = None,
) -> Tensor:
    """Imagine one subject. Several inspirations are blended by weight. It applies where `mask` is white."""
    settings, studio = settings or ImagineSettings(), studio or Studio()
    subject, alpha = split_alpha(single(subject, "subject").cpu())
    size = output_size(size_of(subject), settings.size)
    ladder = ladder_for(size, settings.effort)
    small = resize(subject, ladder[-1][0])
    sources = _weighted([inspirations] if isinstance(inspirations, Tensor) else inspirations, weights)

    # Matching the colours first leaves the network only the texture to find.
    share = _INSPIRATION_SHARE[settings.colour]
    sources = [(torch.lerp(match_colours(each, small), each, share), weight) for each, weight in sources]
    start = small
    for each, weight in sources:
        start = start + (match_colours(small, each) - small) * share * weight
    picture = transfer(start, sources, ladder, settings, studio).cpu()

    subject = resize(subject, size)
    if size[0] > small.shape[2]:  # detail finer than the texture comes from the subject
        picture = resize(picture - 0.5 * small, size, "bicubic").add_(subject, alpha=0.5)
    picture = resize(picture, size).clamp_(0, 1)
    if share < 1:
        picture = torch.lerp(with_hue_and_saturation(picture, subject), picture, share)
    for inside in (mask, alpha):
        if inside is not None:
            picture = torch.lerp(subject, picture, fit_mask(inside, size, picture.device))
    return with_alpha(picture, None if alpha is None else resize(alpha, size))


def _weighted(inspirations: Sequence[Tensor], weights: Sequence[float] | None) -> list[tuple[Tensor, float]]:
    """Each picture of each batch, with weights that sum to 1."""
    weights = [1.0] * len(inspirations) if weights is None else weights
    if len(weights) != len(inspirations) or not all(0 <= w < math.inf for w in weights) or not any(weights):
        raise AtelierError("Give each inspiration one weight of 0 or more, and at least one above 0.")
    limits.at_most(sum(map(len, inspirations)), 16, "inspirations")
    return [
        (shrink(opaque(one.cpu()), 2048), weight / sum(weights) / len(batch))
        for batch, weight in zip(inspirations, weights, strict=True)
        for one in batch.split(1)
        if weight
    ]


def _with_area(size: Size, side: float) -> Size:
    height, width = scaled(size, side / math.sqrt(math.prod(size)))
    longest = round(side * 8)
    return min(max(height, _LEAST_SIDE), longest), min(max(width, _LEAST_SIDE), longest)


def ladder_for(size: Size, effort: str) -> list[tuple[Size, int]]:
    """The sizes to work at, none much above the picture's own, and the steps for each.

    A small picture takes the steps of the larger rungs at its own size, where they are cheap.
    """
    rungs, side = LADDERS[effort], math.sqrt(math.prod(size))
    count = min(1 + sum(rung < side * 0.98 for rung, _ in rungs), len(rungs))
    top = min(max(side, rungs[0][0]), rungs[count - 1][0])
    sizes = [_with_area(size, rung * top / rungs[count - 1][0]) for rung, _ in rungs[:count]]
    steps = [each for _, each in rungs]
    return list(zip(sizes, [*steps[: count - 1], sum(steps[count - 1 :])], strict=True))


def objective(
    subject: Tensor,
    sources: Sequence[tuple[Tensor, float]],
    size: Size,
    settings: ImagineSettings,
    studio: Studio,
    rows: int,
) -> StyleLoss:
    side, device = math.sqrt(math.prod(size)) * settings.scale, studio.device
    # Blurred a little, or the inspiration's own pixel grain would be asked for.
    sized = [(blur(resize(each, _with_area(size_of(each), side)), 0.7).to(device), weight) for each, weight in sources]
    return StyleLoss(load_vgg(studio), resize(subject, size).to(device), sized, _STYLE_WEIGHT * settings.strength, rows)


def transfer(
    subject: Tensor,
    sources: Sequence[tuple[Tensor, float]],
    ladder: Sequence[tuple[Size, int]],
    settings: ImagineSettings,
    studio: Studio,
) -> Tensor:
    """Style transfer up a ladder of sizes, each starting from the one below."""
    load_vgg(studio.part(0, 0))
    studio.make_room(_BYTES_PER_PIXEL * math.prod(ladder[-1][0]))
    costs = [math.prod(size) * steps for size, steps in ladder]
    # A little noise gives texture somewhere to start in flat areas.
    change = 0.02 * torch.randn(1, 1, *ladder[0][0], generator=studio.generator(settings.seed), device=studio.device)
    for rung, (size, steps) in enumerate(ladder):
        plain = resize(subject, size).to(studio.device)
        here = studio.part(sum(costs[:rung]) / sum(costs), sum(costs[: rung + 1]) / sum(costs))
        loss_in_strips = functools.partial(objective, subject, sources, size, settings, here)
        climb = functools.partial(_climb, plain + resize(change, size, "bicubic"), loss_in_strips, steps, here)
        rows = studio.free_memory() // (_BYTES_PER_PIXEL * size[1])
        picture = in_smaller_pieces(climb, min(max(rows, _LEAST_ROWS), size[0]), least=_LEAST_ROWS)
        change = picture - plain
    return picture


def _climb(start: Tensor, loss_in_strips: Callable[[int], StyleLoss], steps: int, studio: Studio, rows: int) -> Tensor:
    style, optimiser = loss_in_strips(rows), Lbfgs(torch.zeros_like(start), _LONGEST_STEP)

    def picture(values: Tensor) -> Tensor:
        # The loss is far steeper in fine detail than in broad shapes. Evening that out about halves the steps.
        near = blur(values, 0.8)
        change = 0.13 * values + 0.31 * near + 0.24 * blur(near, 1.8) + 0.32 * blur(near, 6.0)
        return start + torch.lerp(change.mean(1, keepdim=True), change, 0.8)

    def loss(values: Tensor, _: Tensor) -> Tensor:
        unbounded = picture(values)
        bounded = unbounded.clamp(0, 1)
        return style(bounded) + 10 * (unbounded - bounded).square().mean()

    problem = Problem(optimiser, loss, after(steps), lambda _: _PACE, lambda: picture(optimiser.values))
    return picture(optimize(problem, studio)).clamp(0, 1)


def match_colours(picture: Tensor, model: Tensor) -> Tensor:
    """The picture with the mean and covariance of another's colours."""

    def moments(of: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pixels = shrink(of, 256)[0].flatten(1)
        values, vectors = torch.linalg.eigh(pixels.cov(correction=0) + 1e-3 * torch.eye(3))
        return pixels.mean(1).view(1, 3, 1, 1), values.sqrt(), vectors

    (mean, spread, axes), (new_mean, new_spread, new_axes) = moments(picture), moments(model)
    matrix = (new_axes * new_spread) @ new_axes.T @ (axes / spread) @ axes.T
    return (torch.einsum("ij,bjhw->bihw", matrix, picture - mean) + new_mean).clamp_(0, 1)


def with_hue_and_saturation(picture: Tensor, model: Tensor) -> Tensor:
    """HSV with the value of `picture` and the rest from `model`. That is a scaling of the model's RGB."""
    # Near black, hue and saturation are noise, so they fade to grey.
    lifted = model + (0.1 - model.amax(1, keepdim=True)).clamp_(min=0)
    return lifted.mul_(picture.amax(1, keepdim=True) / lifted.amax(1, keepdim=True))
