"""`strokes._definition` and its gradient in Triton. `cpu/strokes.py` explains the backward pass."""

import triton
import triton.language as tl

from .. import bristles, brush, compositors
from .tile import AREA, add_sum, clamp, kernel, load_colour, pixels, store_colour

ALONG = tl.constexpr(bristles.ALONG)
ACROSS = tl.constexpr(bristles.ACROSS)
MAX_ALPHA = tl.constexpr(compositors.MAX_ALPHA)
GATE = tl.constexpr(brush.GATE)


@triton.jit
def _measure(m: tl.tensor, px: tl.tensor, py: tl.tensor, blunt: tl.tensor) -> tuple:
    dx, dy, cos, sin = px - tl.load(m), py - tl.load(m + 1), tl.load(m + 2), tl.load(m + 3)
    length, bend, wave = tl.load(m + 4), tl.load(m + 5), tl.load(m + 6)
    along = dx * cos + dy * sin
    beyond = along / length
    t = clamp(beyond, -1.0, 1.0)
    side = dy * cos - dx * sin
    across = side - t * (bend * (2 * beyond - t) + wave * t * (3 * beyond - 2 * t))
    past = blunt * (along - length * t)
    distance = tl.sqrt(past * past + across * across + 1e-6)
    depth = tl.load(m + 7) + t * (tl.load(m + 8) + t * tl.load(m + 9)) - distance
    opacity = tl.load(m + 13) + tl.load(m + 14) * along + tl.load(m + 15) * side
    return depth, opacity, along, across, t, beyond, past, distance, dx, dy, side


@triton.jit
def _ramp(x: tl.tensor) -> tl.tensor:
    x = clamp(x + 0.5, 0.0, 1.0)
    return x * x * (3 - 2 * x)


@triton.jit
def _texture(
    numbers: tl.tensor,
    lookup: tl.tensor,
    table: tl.tensor,
    along: tl.tensor,
    across: tl.tensor,
    depth: tl.tensor,
    t: tl.tensor,
) -> tuple:
    u, v = along * tl.load(lookup) + tl.load(lookup + 1), across * tl.load(lookup + 2) + tl.load(lookup + 3)
    row, column = tl.floor(u), tl.floor(v)
    level = table + tl.load(lookup + 4).to(tl.int32)
    near = level + (row.to(tl.int32) & (ALONG - 1)) * ACROSS
    far = level + ((row.to(tl.int32) + 1) & (ALONG - 1)) * ACROSS
    left, right = column.to(tl.int32) & (ACROSS - 1), (column.to(tl.int32) + 1) & (ACROSS - 1)
    a, c = tl.load(near + left), tl.load(far + left)
    a, c = a + (tl.load(near + right) - a) * (v - column), c + (tl.load(far + right) - c) * (v - column)
    noise = a + (c - a) * (u - row)
    run_out = 0.5 * tl.load(numbers + 5) * (t + 1) * (t + 1)
    wetness = 2 * clamp(depth * tl.load(numbers + 4), 0.0, 1.0) - 0.4 - run_out + noise
    thin = clamp(1 - wetness, 0.0, 1.0)
    shade = 1 + tl.load(numbers + 3) * noise + tl.load(numbers + 6) * thin * thin
    return clamp(wetness * GATE + 0.5, 0.0, 1.0), shade, noise, wetness


@kernel
def forward(
    shapes: tl.tensor,
    numbers: tl.tensor,
    lookups: tl.tensor,
    table: tl.tensor,
    starts: tl.tensor,
    marks: tl.tensor,
    under: tl.tensor,
    colour: tl.tensor,
    surface: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    textured: tl.constexpr,
) -> None:
    picture, px, py, at, valid = pixels(height, width)
    edge, blunt, pivot = tl.load(numbers), tl.load(numbers + 2), tl.load(numbers + 7)
    zero = tl.zeros([AREA], tl.float32)
    red, green, blue, relief, clear, low = zero, zero, zero, zero, zero + 1, zero + 1
    for pair in range(tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)):
        mark = tl.load(marks + pair)
        m = shapes + mark * 16
        depth, opacity, along, across, t, _beyond, _past, _distance, _dx, _dy, _side = _measure(m, px, py, blunt)
        alpha, shade = _ramp(depth / edge) * clamp(opacity, 0.0, MAX_ALPHA), zero + 1
        if textured:
            lookup = lookups + mark * 6
            gate, shade, noise, wetness = _texture(numbers, lookup, table, along, across, depth / tl.load(m + 7), t)
            raised = _ramp(wetness * 0.6 - 0.4) * alpha * low
            relief += raised * tl.load(lookup + 5) * (1 + 0.5 * noise)
            low -= raised
            alpha *= gate
        seen = alpha * clear
        red += seen * (pivot + (tl.load(m + 10) - pivot) * shade)
        green += seen * (pivot + (tl.load(m + 11) - pivot) * shade)
        blue += seen * (pivot + (tl.load(m + 12) - pivot) * shade)
        clear -= seen
    plane = height * width
    first = picture * 3 * plane + at
    r, g, b = load_colour(under, first, plane, valid)
    store_colour(colour, first, plane, valid, red + clear * r, green + clear * g, blue + clear * b)
    tl.store(surface + picture * 2 * plane + at, 1 - clear, valid)
    tl.store(surface + (picture * 2 + 1) * plane + at, relief, valid)


@kernel
def backward(
    shapes: tl.tensor,
    numbers: tl.tensor,
    lookups: tl.tensor,
    table: tl.tensor,
    starts: tl.tensor,
    marks: tl.tensor,
    colour: tl.tensor,
    gradient: tl.tensor,
    of_shapes: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    textured: tl.constexpr,
) -> None:
    picture, px, py, at, valid = pixels(height, width)
    edge, soft, blunt, pivot = tl.load(numbers), tl.load(numbers + 1), tl.load(numbers + 2), tl.load(numbers + 7)
    plane = height * width
    r, g, b = load_colour(gradient, picture * 3 * plane + at, plane, valid)
    red, green, blue = load_colour(colour, picture * 3 * plane + at, plane, valid)
    one = tl.full([AREA], 1.0, tl.float32)
    behind, clear = r * red + g * green + b * blue, one
    for pair in range(tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)):
        mark = tl.load(marks + pair)
        m, out = shapes + mark * 16, of_shapes + mark * 16
        depth, unclamped, along, across, t, beyond, past, distance, dx, dy, side = _measure(m, px, py, blunt)
        if tl.max(depth) > -0.5 * tl.maximum(edge, soft):  # a bent stroke misses much of its box
            gate, shade = one, one
            if textured:
                lookup = lookups + mark * 6
                gate, shade, _noise, _wet = _texture(numbers, lookup, table, along, across, depth / tl.load(m + 7), t)
            inside, opacity = _ramp(depth / edge) * gate, clamp(unclamped, 0.0, MAX_ALPHA)
            pigment = r * (tl.load(m + 10) - pivot) + g * (tl.load(m + 11) - pivot) + b * (tl.load(m + 12) - pivot)
            worth = pivot * (r + g + b) + shade * pigment
            seen = inside * opacity * clear
            behind -= seen * worth
            of_alpha = clear * worth - behind / (1 - inside * opacity)
            clear -= seen

            x = clamp(depth / soft + 0.5, 0.0, 1.0)
            of_depth = of_alpha * gate * x * (1 - x) * (6 * opacity / soft)
            of_across, of_past = -of_depth / distance * across, -of_depth / distance * past * blunt
            of_t = tl.where(tl.abs(beyond) < 1, of_depth * (tl.load(m + 8) + 2 * tl.load(m + 9) * t), 0.0)
            of_beyond = (of_t - of_across * t * (2 * tl.load(m + 5) + 3 * tl.load(m + 6) * t)) / tl.load(m + 4)
            of_opacity = tl.where(opacity == unclamped, of_alpha * inside, 0.0)
            of_along, of_side = (
                of_beyond + of_past + of_opacity * tl.load(m + 14),
                of_across + of_opacity * tl.load(m + 15),
            )

            cos, sin = tl.load(m + 2), tl.load(m + 3)
            add_sum(out, of_side * sin - of_along * cos)
            add_sum(out + 1, -of_side * cos - of_along * sin)
            add_sum(out + 2, of_along * dx + of_side * dy)
            add_sum(out + 3, of_along * dy - of_side * dx)
            add_sum(out + 4, -of_beyond * beyond - of_past * t)
            add_sum(out + 5, -of_across * t * (2 * beyond - t))
            add_sum(out + 6, -of_across * t * t * (3 * beyond - 2 * t))
            add_sum(out + 7, of_depth)
            add_sum(out + 8, of_depth * t)
            add_sum(out + 9, of_depth * t * t)
            add_sum(out + 10, seen * shade * r)
            add_sum(out + 11, seen * shade * g)
            add_sum(out + 12, seen * shade * b)
            add_sum(out + 13, of_opacity)
            add_sum(out + 14, of_opacity * along)
            add_sum(out + 15, of_opacity * side)
