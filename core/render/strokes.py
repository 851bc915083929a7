"""Draws strokes. `_definition` is the plain torch that the fused kernels must match."""

from dataclasses import replace
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Paint, Stroke
from ..imaging.pictures import Size
from ..runtime.devices import constant
from . import fused, supports, textures
from .binning import bin_marks
from .brush import FULL_LOAD, GATE, LOOKUP_COLUMNS, Brush
from .compositors import MAX_ALPHA, Pairs, accumulate, over
from .tiles import Bins
from .view import View

EDGE = 1.5  # px; a smoothstep this wide is as steep as a one-pixel box filter
# The wetness that a dry brush gains on the tooth's peaks, at full grain.
_BITE = {"smooth": 0.0, "canvas": 0.045, "paper": 0.2}
_THINNEST_MIX = 0.15
_WARM = (1.0, 0.1, -1.0)  # a brush's second colour leans this way or the other, and never to green


class Painted(NamedTuple):
    colour: Tensor  # [B, 3, H, W], the strokes over what was under them, or added to it
    cover: Tensor  # [B, 1, H, W], the strokes' own; in a sum it passes 1
    height: Tensor  # [B, 1, H, W] in px; carries no gradient


def draw_strokes(
    strokes: Tensor,  # [B, N, Stroke.COLUMNS]
    paint: Paint,
    under: Tensor,  # broadcasts to [B, 3, H, W]
    view: View,
    edge: Tensor | float = EDGE,
    backward_edge: Tensor | float | None = None,
) -> Painted:
    """Lay strokes over a canvas, or sum them if the paint is a glaze.

    Pixels are drawn with `edge` and differentiated with `backward_edge`: the paper's straight-through
    from a soft stroke to a hard one. The texture rides along with its stroke and has no gradient.
    """
    under = under.expand(len(strokes), 3, *view.size)
    if strokes.shape[1] == 0:
        return Painted(under, *under.new_zeros(2, len(strokes), 1, *view.size))
    backward_edge = edge if backward_edge is None else backward_edge
    if fused.drawing_device(strokes.device) != strokes.device:
        return _by_way_of_the_cpu(strokes, paint, under, view, edge, backward_edge)
    shapes = _shapes(strokes, view)
    with torch.no_grad():
        brush = _brush(strokes, shapes, paint, view, edge, backward_edge)
        bins = bin_marks(_boxes(shapes, brush.numbers), view.size, view.capacity)
    shapes = shapes.flatten(0, 1)
    if kernels := fused.kernels(strokes.device):
        return Painted(*_Fused.apply(shapes, under, brush, bins, kernels))
    return _definition(shapes, under, brush, bins, view.size)


def touched(strokes: Tensor, paint: Paint, view: View) -> View | None:
    """The part of a view that the strokes can mark, if any. It reads from the device."""
    boxes = _boxes(_shapes(strokes, view), constant((EDGE, EDGE, paint.blunt), strokes.device))
    boxes = boxes[strokes[..., Stroke.OPACITY] != 0]
    turn, size = boxes[:, 2:4].abs(), boxes.new_tensor(view.size[::-1])
    reach = turn * boxes[:, 4:5] + turn.flip(1) * boxes[:, 5:]
    low, high = (boxes[:, :2] - reach).clamp(min=0).floor(), (boxes[:, :2] + reach).minimum(size).ceil()
    if not (seen := (low < high).all(1)).any():
        return None
    (left, top), (right, bottom) = low[seen].amin(0).int().tolist(), high[seen].amax(0).int().tolist()
    return View(view.canvas, (bottom - top, right - left), view.top + top, view.left + left)


def _by_way_of_the_cpu(strokes: Tensor, paint: Paint, under: Tensor, view: View, *edges: Tensor | float) -> Painted:
    """What is under the strokes stays on its device, which saves copying it both ways."""
    widths = (each.cpu() if isinstance(each, Tensor) else each for each in edges)
    alone = draw_strokes(strokes.cpu(), paint, torch.zeros(()), replace(view, capacity=None), *widths)
    colour, cover, height = (each.to(under.device) for each in alone)
    return Painted(colour + (1 - (paint.compositor == "over") * cover) * under, cover, height)


def _shapes(strokes: Tensor, view: View) -> Tensor:
    """`[B, N, SHAPE_COLUMNS]`, with lengths in px.

    They are x, y, cos, sin, length, bend, wave, width, wedge, belly, colour, opacity, its two slopes, and softness.
    """
    x, y, angle, length, width, bend, wave, wedge, belly, *colour, opacity, fade, lean, _, soft, _ = strokes.unbind(-1)
    length = (length * view.scale).clamp(min=0.05)
    true_width = width * view.scale
    width = true_width.clamp(min=0.5)  # a stroke thinner than a pixel is drawn fainter instead
    place = (x * view.scale - view.left, y * view.scale - view.top, angle.cos(), angle.sin())
    outline = (length, bend * length, wave * length, width, wedge * width, belly * width)
    opacity = opacity * (true_width / width) * (MAX_ALPHA - 1e-4)
    slopes = opacity * fade / length, opacity * lean / width
    return torch.stack([*place, *outline, *colour, opacity, *slopes, soft * true_width], -1)


def _brush(strokes: Tensor, shapes: Tensor, paint: Paint, view: View, *edges: Tensor | float) -> Brush:
    device, marks = strokes.device, float(paint.texture == "marks")
    # A wash deepens its pigment, which leaves white alone; body colour is shaded, which leaves black alone.
    pivot, hiding = float(paint.texture == "wash" and paint.compositor == "over"), float(paint.compositor == "over")
    bite = _BITE[paint.support] * paint.grain * (paint.texture != "none")
    fixed = (paint.blunt, paint.streaks, 1 / paint.fray, paint.dryness, paint.rim, pivot, hiding, bite, marks)
    widths = [edge.view(1) if isinstance(edge, Tensor) else constant((edge,), device) for edge in edges]
    numbers = torch.cat([*widths, constant((*fixed, paint.relief), device)])
    tooth = supports.tooth(paint, view, device)[None, None] if bite else numbers.new_zeros(1, 1, 1, 1)
    if paint.texture == "none":
        return Brush(numbers, numbers.new_zeros(1, LOOKUP_COLUMNS), None, tooth)

    seed, length, width = strokes[..., Stroke.SEED], shapes[..., 4], shapes[..., 7]
    margin = (shapes[..., 16] + marks * numbers[0]) / 2
    table, lookup = textures.texture(paint, seed, length, width, margin)
    thickness = width * paint.relief * (0.6 + 0.8 * (seed * 7).frac()) * (1 + strokes[..., Stroke.IMPASTO])
    lighter, warmer = (2 * (seed * prime).frac()[..., None] - 1 for prime in (131, 173))
    loaded = (1 + strokes[..., Stroke.IMPASTO, None]).clamp(_THINNEST_MIX, 1).sqrt()  # thin paint is mixed through
    second = loaded * (
        paint.mixing * (0.12 + 0.3 * strokes[..., Stroke.COLOUR]) * (lighter + 0.35 * warmer * constant(_WARM, device))
    )
    lookups = torch.cat([torch.stack([*lookup, thickness, margin], -1), second], -1)
    return Brush(numbers, lookups.flatten(0, 1), table, tooth)


def _boxes(shapes: Tensor, numbers: Tensor) -> Tensor:
    x, y, cos, sin, length, bend, wave, width, wedge, belly = shapes[..., :10].unbind(-1)
    widest = width + wedge.abs() + belly.clamp(min=0) + (numbers[:2].max() + shapes[..., 16]) / 2
    cap = widest / numbers[2]
    overshoot = cap / length
    bulge = bend * (0.5 + overshoot)
    across = bulge.abs() + wave.abs() * (1 + 3 * overshoot) + widest
    return torch.stack([x - bulge * sin, y + bulge * cos, cos, sin, length + cap, across], -1)


def _definition(shapes: Tensor, under: Tensor, brush: Brush, bins: Bins, size: Size) -> Painted:
    edge, backward_edge, blunt, *_, pivot, hiding = brush.numbers[:9]

    def step(pairs: Pairs, canvas: Tensor) -> Tensor:
        mine = shapes.index_select(0, pairs.mark)
        x, y, cos, sin, length, bend, wave, width, wedge, belly = mine.T[:10, :, None]
        dx, dy = pairs.x - x[..., None], pairs.y - y[..., None]
        along = (dx * cos[..., None] + dy * sin[..., None]).flatten(1)
        side = (dy * cos[..., None] - dx * sin[..., None]).flatten(1)
        beyond = along / length
        t = beyond.clamp(-1, 1)
        # Past its ends the centre line goes straight on.
        across = side - t * (bend * (2 * beyond - t) + wave * t * (3 * beyond - 2 * t))
        distance = ((blunt * (along - length * t)).square() + across.square() + 1e-6).sqrt()
        half_width = width + t * (wedge + t * belly)
        depth = half_width - distance

        opacity, fade, lean, soft = mine.T[13:, :, None]
        inside = straight_through(_ramp(depth / (edge + soft)), _ramp(depth / (backward_edge + soft)))
        alpha, colour = inside * (opacity + fade * along + lean * side).clamp(0, MAX_ALPHA), mine[:, 10:13, None]
        relief = canvas[:, 5:]
        if brush.table is not None:
            with torch.no_grad():
                gate, shade, second, height, rise = _texture(brush, pairs, along, across, half_width, depth, width, t)
                rise = rise * alpha
                relief = over(pairs, relief, (height * rise)[:, None], rise)
            alpha, colour = alpha * gate, pivot + (colour - pivot) * shade[:, None] + second
        paint = torch.cat([colour * alpha[:, None], alpha[:, None]], 1)
        return torch.cat([over(pairs, canvas[:, :5], paint, alpha * hiding), relief], 1)

    canvas = accumulate(step, bins, len(under), size, channels=7)
    return Painted(canvas[:, :3] + canvas[:, 4:5].exp() * under, canvas[:, 3:4], canvas[:, 5:6].detach())


def straight_through(value: Tensor, surrogate: Tensor) -> Tensor:
    """The paper's straight-through: `value` going forward, with the gradient of `surrogate`."""
    return value.detach() + (surrogate - surrogate.detach())


def _ramp(x: Tensor) -> Tensor:
    x = (x + 0.5).clamp(0, 1)
    return x * x * (3 - 2 * x)


def _texture(
    brush: Brush,
    pairs: Pairs,
    along: Tensor,
    across: Tensor,
    half_width: Tensor,
    depth: Tensor,
    width: Tensor,
    t: Tensor,
) -> tuple[Tensor, ...]:
    """Where there is paint, its shade, its second colour, its height, and how much that replaces what is under it."""
    assert brush.table is not None
    streaks, firmness, dryness, rim, _, _, bite, is_mark = brush.numbers[3:11]
    mine = brush.lookups[pairs.mark]
    u_scale, u_start, v_scale, v_start, offset, rows, columns, thickness, margin = mine.T[:9, :, None]
    u = along * u_scale + u_start
    v = across * v_scale / (1 + is_mark * ((half_width + margin).clamp(min=0.5) - 1)) + v_start
    row, column = u.floor(), v.floor()
    starts = [offset.long() + ((row.long() + i) & (rows.long() - 1)) * columns.long() for i in (0, 1)]
    left, right = ((column.long() + i) & (columns.long() - 1) for i in (0, 1))
    near, far = (torch.lerp(brush.table[at + left], brush.table[at + right], (v - column)[..., None]) for at in starts)
    load, streak, height = torch.lerp(near, far, (u - row)[..., None]).unbind(-1)

    y, x = (at.long().clamp(max=side - 1) for at, side in zip((pairs.y, pairs.x), brush.tooth.shape[2:], strict=True))
    load = load + bite * brush.tooth[0, 0, y, x].flatten(1) - 0.5 * dryness * (t + 1).square()
    wetness = FULL_LOAD - 2 * (1 - (depth + margin) * firmness / width).clamp(0, 1) + load
    gate = (wetness * GATE + 0.5).clamp(0, 1)
    shade = 1 + streaks * streak + rim * F.relu(1 - wetness).clamp(max=1).square()
    return gate, shade, mine[:, 9:, None] * streak[:, None], thickness * (1 + 0.5 * height), _ramp(wetness * 0.6 - 0.4)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, shapes: Tensor, under: Tensor, brush: Brush, bins: Bins, kernels: Any) -> tuple[Tensor, ...]:
        colour, cover, height = (under.new_empty(len(under), channels, *under.shape[2:]) for channels in (3, 1, 1))
        kernels.strokes_forward(shapes, brush, bins, under, colour, cover, height)
        ctx.save_for_backward(shapes, colour, cover)
        ctx.rest = brush, bins, kernels
        ctx.mark_non_differentiable(height)
        return colour, cover, height

    @staticmethod
    def backward(ctx: Any, of_colour: Tensor, of_cover: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        shapes, colour, cover = ctx.saved_tensors
        brush, bins, kernels = ctx.rest
        of_shapes = kernels.strokes_backward(shapes, brush, bins, colour, cover, of_colour, of_cover)
        of_under = of_colour * (1 - brush.numbers[8] * cover) if ctx.needs_input_grad[1] else None
        return of_shapes, of_under, None, None, None
