"""`strokes._definition` and its gradient in Triton. `cpu/strokes.py` explains the backward pass."""

import triton
import triton.language as tl

from .. import brush, compositors
from .tile import AREA, add_sum, clamp, kernel, load_colour, pixels, store_colour

SHAPE_COLUMNS = tl.constexpr(brush.SHAPE_COLUMNS)
LOOKUP_COLUMNS = tl.constexpr(brush.LOOKUP_COLUMNS)
FULL_LOAD = tl.constexpr(brush.FULL_LOAD)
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
def _bilinear(
    near: tl.tensor, far: tl.tensor, left: tl.tensor, right: tl.tensor, down: tl.tensor, aside: tl.tensor
) -> tl.tensor:
    a, c = tl.load(near + left), tl.load(far + left)
    a, c = a + (tl.load(near + right) - a) * aside, c + (tl.load(far + right) - c) * aside
    return a + (c - a) * down


@triton.jit
def _texture(
    numbers: tl.tensor,
    lookup: tl.tensor,
    table: tl.tensor,
    tooth: tl.tensor,
    along: tl.tensor,
    across: tl.tensor,
    depth: tl.tensor,
    distance: tl.tensor,
    width: tl.tensor,
    t: tl.tensor,
) -> tuple:
    margin = tl.load(lookup + 8)
    reach = 1 + tl.load(numbers + 10) * (tl.maximum(depth + distance + margin, 0.5) - 1)
    u, v = along * tl.load(lookup) + tl.load(lookup + 1), across * tl.load(lookup + 2) / reach + tl.load(lookup + 3)
    row, column = tl.floor(u), tl.floor(v)
    level = table + 3 * tl.load(lookup + 4).to(tl.int32)
    rows, columns = tl.load(lookup + 5).to(tl.int32), tl.load(lookup + 6).to(tl.int32)
    near = level + (row.to(tl.int32) & (rows - 1)) * columns * 3
    far = level + ((row.to(tl.int32) + 1) & (rows - 1)) * columns * 3
    left, right = (column.to(tl.int32) & (columns - 1)) * 3, ((column.to(tl.int32) + 1) & (columns - 1)) * 3
    load = _bilinear(near, far, left, right, u - row, v - column)
    streak = _bilinear(near + 1, far + 1, left, right, u - row, v - column)
    bump = _bilinear(near + 2, far + 2, left, right, u - row, v - column)
    body = FULL_LOAD - 2 * clamp(1 - (depth + margin) * tl.load(numbers + 4) / width, 0.0, 1.0)
    wetness = body + tooth - 0.5 * tl.load(numbers + 5) * (t + 1) * (t + 1) + load
    thin = clamp(1 - wetness, 0.0, 1.0)
    shade = 1 + tl.load(numbers + 3) * streak + tl.load(numbers + 6) * thin * thin
    return clamp(wetness * GATE + 0.5, 0.0, 1.0), shade, streak, bump, wetness


@triton.jit
def _bite(numbers: tl.tensor, teeth: tl.tensor, at: tl.tensor, valid: tl.tensor) -> tl.tensor:
    """What the support's tooth adds to each pixel's wetness."""
    bite = tl.load(numbers + 9)
    return bite * tl.load(teeth + at, valid & (tl.zeros([AREA], tl.float32) + bite != 0), 0.0)


@kernel
def forward(
    shapes: tl.tensor,
    numbers: tl.tensor,
    lookups: tl.tensor,
    table: tl.tensor,
    teeth: tl.tensor,
    starts: tl.tensor,
    marks: tl.tensor,
    under: tl.tensor,
    colour: tl.tensor,
    cover: tl.tensor,
    heights: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    textured: tl.constexpr,
) -> None:
    picture, px, py, at, valid = pixels(height, width)
    edge, blunt, pivot, hiding = tl.load(numbers), tl.load(numbers + 2), tl.load(numbers + 7), tl.load(numbers + 8)
    zero, tooth = tl.zeros([AREA], tl.float32), _bite(numbers, teeth, at, valid)
    red, green, blue, covered, relief, clear, low = zero, zero, zero, zero, zero, zero + 1, zero + 1
    for pair in range(tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)):
        mark = tl.load(marks + pair)
        m, lookup = shapes + mark * SHAPE_COLUMNS, lookups
        depth, opacity, along, across, t, _beyond, _past, distance, _dx, _dy, _side = _measure(m, px, py, blunt)
        alpha, shade, streak = _ramp(depth / (edge + tl.load(m + 16))) * clamp(opacity, 0.0, MAX_ALPHA), zero + 1, zero
        if textured:
            lookup = lookups + mark * LOOKUP_COLUMNS
            gate, shade, streak, bump, wetness = _texture(
                numbers, lookup, table, tooth, along, across, depth, distance, tl.load(m + 7), t
            )
            raised = _ramp(wetness * 0.6 - 0.4) * alpha * low
            relief += raised * tl.load(lookup + 7) * (1 + 0.5 * bump)
            low -= raised
            alpha *= gate
        seen = alpha * clear
        red += seen * (pivot + (tl.load(m + 10) - pivot) * shade + tl.load(lookup + 9) * streak)
        green += seen * (pivot + (tl.load(m + 11) - pivot) * shade + tl.load(lookup + 10) * streak)
        blue += seen * (pivot + (tl.load(m + 12) - pivot) * shade + tl.load(lookup + 11) * streak)
        covered += seen
        clear -= seen * hiding
    plane = height * width
    first = picture * 3 * plane + at
    r, g, b = load_colour(under, first, plane, valid)
    store_colour(colour, first, plane, valid, red + clear * r, green + clear * g, blue + clear * b)
    tl.store(cover + picture * plane + at, covered, valid)
    tl.store(heights + picture * plane + at, relief, valid)


@kernel
def backward(
    shapes: tl.tensor,
    numbers: tl.tensor,
    lookups: tl.tensor,
    table: tl.tensor,
    teeth: tl.tensor,
    starts: tl.tensor,
    marks: tl.tensor,
    colour: tl.tensor,
    cover: tl.tensor,
    of_colour: tl.tensor,
    of_cover: tl.tensor,
    of_shapes: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    textured: tl.constexpr,
) -> None:
    picture, px, py, at, valid = pixels(height, width)
    blunt, pivot, hiding = tl.load(numbers + 2), tl.load(numbers + 7), tl.load(numbers + 8)
    plane = height * width
    r, g, b = load_colour(of_colour, picture * 3 * plane + at, plane, valid)
    red, green, blue = load_colour(colour, picture * 3 * plane + at, plane, valid)
    a, covered = tl.load(of_cover + picture * plane + at, valid, 0.0), tl.load(cover + picture * plane + at, valid, 0.0)
    one, tooth = tl.full([AREA], 1.0, tl.float32), _bite(numbers, teeth, at, valid)
    behind, clear = r * red + g * green + b * blue + a * covered, one
    for pair in range(tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)):
        mark = tl.load(marks + pair)
        m, out = shapes + mark * SHAPE_COLUMNS, of_shapes + mark * SHAPE_COLUMNS
        edge, soft = tl.load(numbers) + tl.load(m + 16), tl.load(numbers + 1) + tl.load(m + 16)
        depth, unclamped, along, across, t, beyond, past, distance, dx, dy, side = _measure(m, px, py, blunt)
        if tl.max(depth) > -0.5 * tl.maximum(edge, soft):  # a bent stroke misses much of its box
            gate, shade, worth = one, one, pivot * (r + g + b) + a
            if textured:
                lookup = lookups + mark * LOOKUP_COLUMNS
                gate, shade, streak, _bump, _wet = _texture(
                    numbers, lookup, table, tooth, along, across, depth, distance, tl.load(m + 7), t
                )
                worth += streak * (r * tl.load(lookup + 9) + g * tl.load(lookup + 10) + b * tl.load(lookup + 11))
            inside, opacity = _ramp(depth / edge) * gate, clamp(unclamped, 0.0, MAX_ALPHA)
            pigment = r * (tl.load(m + 10) - pivot) + g * (tl.load(m + 11) - pivot) + b * (tl.load(m + 12) - pivot)
            worth += shade * pigment
            seen = inside * opacity * clear
            behind -= seen * worth
            of_alpha = clear * worth - hiding * behind / (1 - inside * opacity)
            clear -= seen * hiding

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
            add_sum(out + 16, -of_depth * depth / soft)
