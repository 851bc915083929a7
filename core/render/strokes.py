"""Draws strokes. `_definition` is the plain torch that the fused kernels must match."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import Size
from ..runtime.devices import constant
from . import bristles, fused
from .binning import bin_marks
from .bristles import ACROSS, ALONG
from .brush import GATE, Brush
from .compositors import MAX_ALPHA, Pairs, accumulate, over
from .tiles import Bins
from .view import View

EDGE = 1.5  # px; a smoothstep this wide is as steep as a one-pixel box filter


class Painted(NamedTuple):
    colour: Tensor  # [B, 3, H, W], the strokes over what was under them
    surface: Tensor  # [B, 2, H, W], the strokes' own cover and height in px; carries no gradient


def draw_strokes(
    strokes: Tensor,  # [B, N, Stroke.COLUMNS]
    medium: Medium,
    under: Tensor,  # broadcasts to [B, 3, H, W]
    view: View,
    edge: Tensor | float = EDGE,
    backward_edge: Tensor | float | None = None,
) -> Painted:
    """Paint strokes over a canvas.

    Pixels are drawn with `edge` and differentiated with `backward_edge`: the paper's straight-through
    from a soft stroke to a hard one. The texture rides along with its stroke and has no gradient.
    """
    under = under.expand(len(strokes), 3, *view.size)
    if strokes.shape[1] == 0:
        return Painted(under, under.new_zeros(len(strokes), 2, *view.size))
    shapes = _shapes(strokes, view)
    with torch.no_grad():
        brush = _brush(strokes, shapes, medium, edge, edge if backward_edge is None else backward_edge)
        bins = bin_marks(_boxes(shapes, brush.numbers), view.size, view.capacity)
    shapes = shapes.flatten(0, 1)
    if kernels := fused.kernels(strokes.device):
        return Painted(*_Fused.apply(shapes, under, brush, bins, kernels))
    return _definition(shapes, under, brush, bins, view.size)


def _shapes(strokes: Tensor, view: View) -> Tensor:
    """`[B, N, 16]` in px: x, y, cos, sin, length, bend, wave, width, wedge, belly, colour, opacity and its slopes."""
    x, y, angle, length, width, bend, wave, wedge, belly, red, green, blue, opacity, fade, lean, _ = strokes.unbind(-1)
    length = (length * view.scale).clamp(min=0.05)
    true_width = width * view.scale
    width = true_width.clamp(min=0.5)  # a stroke thinner than a pixel is drawn fainter instead
    place = (x * view.scale - view.left, y * view.scale - view.top, angle.cos(), angle.sin())
    outline = (length, bend * length, wave * length, width, wedge * width, belly * width)
    opacity = opacity * (true_width / width) * (MAX_ALPHA - 1e-4)
    return torch.stack(
        [*place, *outline, red, green, blue, opacity, opacity * fade / length, opacity * lean / width], -1
    )


def _brush(strokes: Tensor, shapes: Tensor, medium: Medium, *edges: Tensor | float) -> Brush:
    device = strokes.device
    # A wash deepens its pigment, which leaves white alone; body colour is shaded, which leaves black alone.
    pivot = float(medium.texture == "wash")
    fixed = (medium.blunt, medium.streaks, 1 / medium.fray, medium.dryness, medium.rim, pivot)
    widths = [edge.view(1) if isinstance(edge, Tensor) else constant((edge,), device) for edge in edges]
    numbers = torch.cat([*widths, constant(fixed, device)])
    if medium.texture == "none":
        return Brush(numbers, numbers.new_zeros(1, 6), None)

    seed = strokes[..., Stroke.SEED]
    length, width = shapes[..., 4], shapes[..., 7]
    span_along, span_across = bristles.SPAN[medium.texture]
    across = span_across / width
    along = across if medium.texture == "wash" else span_along / (length + width)
    level = (2 * across.log2()).round().clamp(0, bristles.LEVELS - 1)
    thickness = width * medium.relief * (0.6 + 0.8 * (seed * 7).frac())
    lookups = [along, (seed * 61).frac() * ALONG, across, seed * ACROSS, level * (ALONG * ACROSS), thickness]
    return Brush(numbers, torch.stack(lookups, -1).flatten(0, 1), bristles.table(medium.texture, device))


def _boxes(shapes: Tensor, numbers: Tensor) -> Tensor:
    x, y, cos, sin, length, bend, wave, width, wedge, belly = shapes[..., :10].unbind(-1)
    widest = width + wedge.abs() + belly.clamp(min=0) + numbers[:2].max() / 2
    cap = widest / numbers[2]
    overshoot = cap / length
    bulge = bend * (0.5 + overshoot)
    across = bulge.abs() + wave.abs() * (1 + 3 * overshoot) + widest
    return torch.stack([x - bulge * sin, y + bulge * cos, cos, sin, length + cap, across], -1)


def _definition(shapes: Tensor, under: Tensor, brush: Brush, bins: Bins, size: Size) -> Painted:
    edge, backward_edge, blunt, *_, pivot = brush.numbers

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
        depth = width + t * (wedge + t * belly) - distance

        soft = _ramp(depth / backward_edge)
        inside = soft + (_ramp(depth / edge) - soft).detach()
        opacity, fade, lean = mine.T[13:, :, None]
        alpha, colour = inside * (opacity + fade * along + lean * side).clamp(0, MAX_ALPHA), mine[:, 10:13, None]
        relief = canvas[:, 4:]
        if brush.table is not None:
            with torch.no_grad():
                gate, shade, height, rise = _texture(brush, pairs.mark, along, across, depth / width, t)
                rise = rise * alpha
                relief = over(pairs, relief, (height * rise)[:, None], rise)
            alpha, colour = alpha * gate, pivot + (colour - pivot) * shade[:, None]
        return torch.cat([over(pairs, canvas[:, :4], colour * alpha[:, None], alpha), relief], 1)

    canvas = accumulate(step, bins, len(under), size, channels=6)
    clear = canvas[:, 3:4].exp()
    return Painted(canvas[:, :3] + clear * under, torch.cat([1 - clear, canvas[:, 4:5]], 1).detach())


def _ramp(x: Tensor) -> Tensor:
    x = (x + 0.5).clamp(0, 1)
    return x * x * (3 - 2 * x)


def _texture(
    brush: Brush, mark: Tensor, along: Tensor, across: Tensor, depth: Tensor, t: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Where there is paint, its shade, its height, and how much of that height replaces what is under it."""
    assert brush.table is not None
    streaks, firmness, dryness, rim = brush.numbers[3:7]
    u_scale, u_start, v_scale, v_start, level, thickness = brush.lookups[mark].T[..., None]
    u, v = along * u_scale + u_start, across * v_scale + v_start
    row, column = u.floor(), v.floor()
    rows = [level.long() + ((row.long() + i) & (ALONG - 1)) * ACROSS for i in (0, 1)]
    columns = [(column.long() + i) & (ACROSS - 1) for i in (0, 1)]
    near, far = (torch.lerp(*(brush.table[r + c] for c in columns), v - column) for r in rows)  # type: ignore[call-overload]
    noise = torch.lerp(near, far, u - row)

    wetness = 2 * (depth * firmness).clamp(0, 1) - 0.4 - 0.5 * dryness * (t + 1).square() + noise
    gate = (wetness * GATE + 0.5).clamp(0, 1)
    shade = 1 + streaks * noise + rim * F.relu(1 - wetness).clamp(max=1).square()
    return gate, shade, thickness * (1 + 0.5 * noise), _ramp(wetness * 0.6 - 0.4)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, shapes: Tensor, under: Tensor, brush: Brush, bins: Bins, kernels: Any
    ) -> tuple[Tensor, Tensor]:
        colour, surface = under.new_empty(under.shape), under.new_empty(len(under), 2, *under.shape[2:])
        kernels.strokes_forward(shapes, brush, bins, under, colour, surface)
        ctx.save_for_backward(shapes, colour, surface)
        ctx.rest = brush, bins, kernels
        ctx.mark_non_differentiable(surface)
        ctx.set_materialize_grads(False)
        return colour, surface

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, _: None) -> tuple[Tensor | None, ...]:
        shapes, colour, surface = ctx.saved_tensors
        brush, bins, kernels = ctx.rest
        of_shapes = kernels.strokes_backward(shapes, brush, bins, colour, gradient.contiguous())
        of_under = gradient * (1 - surface[:, :1]) if ctx.needs_input_grad[1] else None
        return of_shapes, of_under, None, None, None
