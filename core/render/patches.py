"""Draws patches. `_definition` is the plain torch that the fused kernels must match."""

from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..artwork import Patch
from ..imaging.pictures import LUMA, Size
from ..runtime.devices import constant
from . import fused
from .atlas import BORDER, SHADOW, Atlas, level_for
from .binning import bin_marks
from .compositors import MAX_ALPHA, Pairs, accumulate, add, over
from .tiles import Bins
from .view import View

SHADOW_DROP = (0.03, 0.05)  # right and down, as a share of the patch's size

_GREY = (LUMA,) * 3
# A quarter turn of hue about the grey axis, as CSS and SVG define it.
QUARTER_TURN = ((-0.213, -0.715, 0.928), (0.143, 0.140, -0.283), (-0.787, 0.715, 0.072))


class Stamps(NamedTuple):
    """Patches as the kernels take them."""

    numbers: Tensor  # [B, N, 16]: x and y in px; px to texels, 2×2; colour matrix, 3×3; weight
    slots: Tensor  # [B, N, 3] int32: offset, width and height in the atlas


def affine(patches: Tensor) -> Tensor:
    """`[..., 2, 2]`: from a cut-out's own coordinates, with its long side -1 to 1, to the artwork's."""
    angle, size, squeeze, shear = patches[..., Patch.ANGLE : Patch.SHEAR + 1].unbind(-1)
    cos, sin, wide, tall = angle.cos(), angle.sin(), size * squeeze.exp(), size * (-squeeze).exp()
    columns = [cos * wide, (cos * shear - sin) * tall, sin * wide, (sin * shear + cos) * tall]
    return torch.stack(columns, -1).unflatten(-1, (2, 2))


def colour_matrix(patches: Tensor) -> Tensor:
    """`[..., 3, 3]`: hue, then saturation, then the three multipliers."""
    grey, turn = constant(_GREY, patches.device), constant(QUARTER_TURN, patches.device)
    hue, saturation = patches[..., Patch.HUE, None, None], patches[..., Patch.SATURATION, None, None]
    chroma = torch.eye(3, device=patches.device) - grey
    return patches[..., Patch.TINT, None] * (grey + saturation * (hue.cos() * chroma + hue.sin() * turn))


def levels(patches: Tensor, view: View) -> Tensor:
    return level_for(2 * view.scale * patches[..., Patch.SIZE].detach())


def stamps(
    patches: Tensor,  # [B, N, Patch.COLUMNS]
    sources: Tensor,  # [B, N]
    weights: Tensor,  # [B, N]: opacity when ordered, else the weight in the sum
    atlas: Atlas,
    view: View,
    shadow: float = 0.0,
) -> Stamps:
    """With a shadow, each patch gets a second stamp just under it: its dark, blurred silhouette."""
    a, b, c, d = affine(patches).flatten(-2).unbind(-1)
    size = patches[..., Patch.SIZE, None]
    inverse = torch.stack([d, -b, -c, a], -1) / (size.square() * view.scale)
    centre = patches[..., :2] * view.scale - constant((view.left, view.top), patches.device)
    colour = colour_matrix(patches).flatten(-2)

    def stamp(level: Tensor | int, centre: Tensor, weights: Tensor) -> Stamps:
        to_texels = inverse.unflatten(-1, (2, 2)) * atlas.density[sources, level][..., None]
        numbers = torch.cat([centre, to_texels.flatten(-2), colour, weights[..., None]], -1)
        return Stamps(numbers, atlas.slots[sources, level])

    paper = stamp(levels(patches, view), centre, weights)
    if not shadow:
        return paper
    drop = size * view.scale * constant(SHADOW_DROP, patches.device)
    cast = stamp(SHADOW, centre + drop, weights * shadow)
    return Stamps(*(torch.stack(both, 2).flatten(1, 2) for both in zip(cast, paper, strict=True)))


def draw_patches(marks: Stamps, atlas: Atlas, view: View, ordered: bool) -> Tensor:
    """`[B, 4, H, W]`: premultiplied colour and alpha, composited lowest first or summed by weight."""
    batch, size = len(marks.numbers), view.size
    if marks.numbers.shape[1] == 0:
        return marks.numbers.new_zeros(batch, 4, *size)
    if (drawn_on := atlas.texels.device) != marks.numbers.device:
        there = Stamps(marks.numbers.to(drawn_on), marks.slots.to(drawn_on))
        return draw_patches(there, atlas, replace(view, capacity=None), ordered).to(marks.numbers.device)
    with torch.no_grad():
        bins = bin_marks(_boxes(marks), size, view.capacity)
    numbers, slots = marks.numbers.flatten(0, 1), marks.slots.flatten(0, 1)
    if kernels := fused.kernels(numbers.device):
        return _Fused.apply(numbers, (slots, atlas.texels, bins, ordered), (batch, 4, *size), kernels)
    return _definition(numbers, slots, atlas.texels, bins, ordered, batch, size)


def _boxes(marks: Stamps) -> Tensor:
    """Boxes along each patch's own x axis, around the parallelogram that its texels cover."""
    x, y, ux, uy, vx, vy = marks.numbers[..., :6].unbind(-1)
    half_u, half_v = (marks.slots[..., 1:] / 2 - (BORDER - 0.5)).unbind(-1)
    steepness, determinant = torch.hypot(vx, vy), (ux * vy - uy * vx).abs()
    along = (half_u * steepness + half_v * (ux * vx + uy * vy).abs() / steepness) / determinant
    return torch.stack([x, y, vy / steepness, -vx / steepness, along, half_v / steepness], -1)


def _definition(
    numbers: Tensor, slots: Tensor, texels: Tensor, bins: Bins, ordered: bool, batch: int, size: Size
) -> Tensor:
    shifts = torch.arange(0, 32, 8, dtype=torch.int32, device=texels.device)[:, None]

    def step(pairs: Pairs, canvas: Tensor) -> Tensor:
        mine = numbers.index_select(0, pairs.mark)
        x, y, ux, uy, vx, vy = mine.T[:6, :, None, None]
        offset, width, height = slots[pairs.mark].T[..., None]
        dx, dy = pairs.x - x, pairs.y - y
        u = ((ux * dx + uy * dy).flatten(1) + (width - 1) / 2).clamp(min=0).minimum(width - 1.5)
        v = ((vx * dx + vy * dy).flatten(1) + (height - 1) / 2).clamp(min=0).minimum(height - 1.5)
        column, row = u.detach().floor(), v.detach().floor()
        corner = offset + row.long() * width + column.long()

        def texel(index: Tensor) -> Tensor:
            return (texels[index][:, None] >> shifts).bitwise_and(255) / 255

        right, down = (u - column)[:, None], (v - row)[:, None]
        upper, lower = (torch.lerp(texel(at), texel(at + 1), right) for at in (corner, corner + width))
        rgba = torch.lerp(upper, lower, down) * mine[:, 15:, None] * (MAX_ALPHA if ordered else 1)
        colour = (mine[:, 6:15].view(-1, 3, 3, 1) * rgba[:, None, :3]).sum(2)
        if ordered:
            return over(pairs, canvas, colour, rgba[:, 3])
        return add(pairs, canvas, torch.cat([colour, rgba[:, 3:]], 1))

    canvas = accumulate(step, bins, batch, size, channels=4)
    return torch.cat([canvas[:, :3], -canvas[:, 3:].expm1()], 1) if ordered else canvas


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, numbers: Tensor, rest: tuple, shape: tuple[int, ...], kernels: Any) -> Tensor:
        layer = numbers.new_empty(shape)
        kernels.patches_forward(numbers, *rest, layer)
        ctx.save_for_backward(numbers, layer)
        ctx.rest, ctx.kernels = rest, kernels
        return layer

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        numbers, layer = ctx.saved_tensors
        return ctx.kernels.patches_backward(numbers, *ctx.rest, layer, gradient.contiguous()), None, None, None
