"""`strokes._definition` and its gradient, a tile at a time, topmost stroke first.

The backward pass stores nothing per stroke. What a stroke hides is the final colour less all that
lies above it, divided by what the stroke lets through.
"""

from typing import Any

import numpy as np

from ..brush import FULL_LOAD, GATE
from ..compositors import MAX_ALPHA
from ..tiles import AREA
from .jit import HALF, ONE, THREE, TWO, ZERO, Kernel, clamp, f32, fill, index, load, locate, part, pixel, store
from .texels import blend

# Planes of the scratch array. In the backward pass the first four hold the incoming gradient.
PLANES = 26
RED, GREEN, BLUE, COVER, CLEAR, HEIGHT, LOW, BEHIND, OPEN, SHADE, STREAK, BUMP, WETNESS, TOOTH, TEMP, U, V = (
    index(plane * AREA) for plane in range(17)
)
# These hold integers' bits: where each pixel's four texels begin, and a list of the pixels that a stroke reaches.
NEAR_LEFT, NEAR_RIGHT, FAR_LEFT, FAR_RIGHT, REACHED = (index(plane * AREA) for plane in range(17, 22))
TEXELS, TEXEL = index(22 * AREA), index(4)  # the last four planes hold what was looked up, a pixel at a time
HIDING, BITE, IS_MARK, RELIEF = 8, 9, 10, 11  # in a brush's numbers


@part
def _new_tile(s: Any, numbers: Any, tooth: Any, where: Any) -> None:
    for plane in (RED, GREEN, BLUE, COVER, HEIGHT, BEHIND):
        fill(s, plane, ZERO)
    for plane in (CLEAR, LOW, OPEN, SHADE):
        fill(s, plane, ONE)
    if numbers[BITE]:
        load(s, TOOTH, tooth, 0, (0, where[1], where[2], where[3], where[4]))


@part
def _outline(shapes: Any, mark: Any, where: Any) -> Any:
    """A stroke's geometry, with its centre measured from the tile's corner."""
    m = shapes[mark]
    return m[0] - f32(where[2]), m[1] - f32(where[1]), m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9]


@part
def _measure(point: Any, outline: Any, blunt: Any) -> Any:
    x, y, cos, sin, length, bend, wave, width, wedge, belly = outline
    dx, dy = point[0] - x, point[1] - y
    along = dx * cos + dy * sin
    beyond = along * (ONE / length)
    t = clamp(beyond, -ONE, ONE)
    side = dy * cos - dx * sin
    across = side - t * (bend * (TWO * beyond - t) + wave * t * (THREE * beyond - TWO * t))
    past = blunt * (along - length * t)
    distance = np.sqrt(past * past + across * across + f32(1e-6))
    return width + t * (wedge + t * belly) - distance, along, across, t, beyond, past, distance, dx, dy, side


@part
def _span(outline: Any, soft: Any, numbers: Any) -> tuple[Any, Any]:
    """The run of a tile's pixels outside which a stroke is certainly absent, judged at 4×4 points."""
    length, bend, wave, _, wedge, belly = outline[4:]
    slope = (TWO * abs(bend) + THREE * abs(wave)) / length
    # No depth changes faster than this, and no pixel is more than 2.2 px from a point.
    steepest = max(numbers[2], ONE) + slope + (abs(wedge) + TWO * abs(belly)) / length
    least = -f32(2.2) * steepest - HALF * (max(numbers[0], numbers[1]) + soft)
    first, last = np.int32(4), np.int32(-1)
    for i in range(16):
        band = np.int32(i >> 2)
        near = _measure((f32(np.int32(i & 3) * 4 + 2), f32(band * 4 + 2)), outline, numbers[2])[0] > least
        first, last = min(first, band if near else np.int32(4)), max(last, band if near else np.int32(-1))
    return index(first & 7) * index(AREA // 4), index((last + 1) & 7) * index(AREA // 4)


@part
def _ramp(x: Any) -> Any:
    x = clamp(x + HALF, ZERO, ONE)
    return x * x * (THREE - TWO * x)


@part
def _texture(s: Any, span: Any, outline: Any, soft: Any, numbers: Any, lookup: Any, table: Any) -> None:
    """Fill the planes STREAK, BUMP, WETNESS, OPEN and SHADE for one stroke."""
    blunt, streaks, firmness, dryness, rim = numbers[2], numbers[3], numbers[4] / outline[7], numbers[5], numbers[6]
    bite, is_mark, margin = numbers[BITE], numbers[IS_MARK], lookup[8]
    u_scale, u_start, v_scale, v_start = lookup[0], lookup[1], lookup[2], lookup[3]
    offset, rows, columns = np.int32(lookup[4]), np.int32(lookup[5]), np.int32(lookup[6])
    outside = -HALF * (max(numbers[0], numbers[1]) + soft)
    for i in range(span[0], span[1]):
        depth, along, across, t, _, _, distance = _measure(pixel(i), outline, blunt)[:7]
        u = along * u_scale + u_start
        v = across * v_scale / (ONE + is_mark * (max(depth + distance + margin, HALF) - ONE)) + v_start
        row, column = np.floor(u), np.floor(v)
        s[U + i], s[V + i] = u - row, v - column
        near = offset + (np.int32(row) & (rows - 1)) * columns
        far = offset + ((np.int32(row) + 1) & (rows - 1)) * columns
        left, right = np.int32(column) & (columns - 1), (np.int32(column) + 1) & (columns - 1)
        s[NEAR_LEFT + i], s[NEAR_RIGHT + i] = _bits(3 * (near + left)), _bits(3 * (near + right))
        s[FAR_LEFT + i], s[FAR_RIGHT + i] = _bits(3 * (far + left)), _bits(3 * (far + right))
        s[TEMP + i] = _bits(depth > outside)
        body = f32(FULL_LOAD) - TWO * clamp(ONE - (depth + margin) * firmness, ZERO, ONE)
        s[WETNESS + i] = body + bite * s[TOOTH + i] - HALF * dryness * (t + ONE) ** 2
    _look_up(s, span, table)
    for i in range(span[0], span[1]):
        texel = TEXELS + TEXEL * i
        wetness, streak = s[WETNESS + i] + s[texel], s[texel + index(1)]
        s[WETNESS + i], s[STREAK + i], s[BUMP + i] = wetness, streak, s[texel + index(2)]
        s[OPEN + i] = clamp(wetness * f32(GATE) + HALF, ZERO, ONE)
        s[SHADE + i] = ONE + streaks * streak + rim * clamp(ONE - wetness, ZERO, ONE) ** 2


@part
def _look_up(s: Any, span: Any, table: Any) -> None:
    """Fill TEXELS where TEMP holds a 1. What is left elsewhere is only ever multiplied by nought."""
    count = index(0)
    for i in range(span[0], span[1]):
        s[REACHED + count] = _bits(i)
        count += _integer(s[TEMP + i])
    for each in range(count):
        i = _integer(s[REACHED + each])
        near = _integer(s[NEAR_LEFT + i]), _integer(s[NEAR_RIGHT + i])
        far = _integer(s[FAR_LEFT + i]), _integer(s[FAR_RIGHT + i])
        blend(s, TEXELS + TEXEL * i, table, near + far, s[V + i], s[U + i])


@part
def _bits(integer: Any) -> Any:
    return np.int32(integer).view(f32)


@part
def _integer(bits: Any) -> Any:
    return index(f32(bits).view(np.uint32))


@part
def _paint(s: Any, span: Any, outline: Any, shape: Any, numbers: Any, lookup: Any) -> None:
    sharpness, blunt, pivot, hiding = ONE / (numbers[0] + shape[16]), numbers[2], numbers[7], numbers[HIDING]
    red, green, blue = shape[10] - pivot, shape[11] - pivot, shape[12] - pivot
    middle, fade, lean = shape[13], shape[14], shape[15]
    more_red, more_green, more_blue = lookup[9], lookup[10], lookup[11]
    for i in range(span[0], span[1]):
        depth, along, _, _, _, _, _, _, _, side = _measure(pixel(i), outline, blunt)
        s[TEMP + i] = _ramp(depth * sharpness) * clamp(middle + fade * along + lean * side, ZERO, f32(MAX_ALPHA))
        seen = s[TEMP + i] * s[OPEN + i] * s[CLEAR + i]
        s[RED + i] += seen * (pivot + red * s[SHADE + i] + more_red * s[STREAK + i])
        s[GREEN + i] += seen * (pivot + green * s[SHADE + i] + more_green * s[STREAK + i])
        s[BLUE + i] += seen * (pivot + blue * s[SHADE + i] + more_blue * s[STREAK + i])
        s[COVER + i] += seen
        s[CLEAR + i] -= seen * hiding


@part
def _raise(s: Any, span: Any, thickness: Any) -> None:
    for i in range(span[0], span[1]):
        seen = _ramp(s[WETNESS + i] * f32(0.6) - f32(0.4)) * s[TEMP + i] * s[LOW + i]
        s[HEIGHT + i] += seen * thickness * (ONE + HALF * s[BUMP + i])
        s[LOW + i] -= seen


@Kernel
def forward(given: Any, worker: int, workers: int) -> None:
    shapes, numbers, lookups, table, tooth, starts, marks, under, colour, cover, height = given
    s = np.zeros(PLANES * AREA, f32)
    for tile in range(worker, len(starts) - 1, workers):
        where = locate(tile, colour.shape[2], colour.shape[3])
        _new_tile(s, numbers, tooth, where)
        for pair in range(starts[tile], starts[tile + 1]):
            mark = marks[pair]
            outline, lookup = _outline(shapes, mark, where), lookups[mark if len(table) else 0]
            span = _span(outline, shapes[mark, 16], numbers)
            if span[0] >= span[1]:
                continue
            if len(table):
                _texture(s, span, outline, shapes[mark, 16], numbers, lookup, table)
            _paint(s, span, outline, shapes[mark], numbers, lookup)
            if len(table) and numbers[RELIEF]:
                _raise(s, span, lookup[7])
        for channel in range(3):
            plane = index(channel * AREA)
            load(s, TEMP, under, channel, where)
            for i in range(index(AREA)):
                s[TEMP + i] = s[plane + i] + s[CLEAR + i] * s[TEMP + i]
            store(s, TEMP, colour, channel, where)
        store(s, COVER, cover, 0, where)
        store(s, HEIGHT, height, 0, where)


@part
def _differentiate(s: Any, span: Any, outline: Any, shape: Any, numbers: Any, lookup: Any, out: Any) -> None:
    sharpness, softness = ONE / (numbers[0] + shape[16]), ONE / (numbers[1] + shape[16])
    blunt, pivot, hiding = numbers[2], numbers[7], numbers[HIDING]
    more_red, more_green, more_blue = lookup[9], lookup[10], lookup[11]
    red, green, blue = shape[10] - pivot, shape[11] - pivot, shape[12] - pivot
    middle, fade, lean = shape[13], shape[14], shape[15]
    _, _, cos, sin, length, bend, wave, _, wedge, belly = outline
    d_along = d_side = d_cos = d_sin = d_length = d_bend = d_wave = d_soft = ZERO
    d_width = d_wedge = d_belly = d_red = d_green = d_blue = d_opacity = d_fade = d_lean = ZERO
    for i in range(span[0], span[1]):
        depth, along, across, t, beyond, past, distance, dx, dy, side = _measure(pixel(i), outline, blunt)
        unclamped = middle + fade * along + lean * side
        opacity = clamp(unclamped, ZERO, f32(MAX_ALPHA))
        inside = _ramp(depth * sharpness) * s[OPEN + i]
        alpha, clear, shade = inside * opacity, s[CLEAR + i], s[SHADE + i]
        r, g, b = s[RED + i], s[GREEN + i], s[BLUE + i]
        worth = pivot * (r + g + b) + shade * (r * red + g * green + b * blue) + s[COVER + i]
        worth += s[STREAK + i] * (r * more_red + g * more_green + b * more_blue)
        seen = alpha * clear
        behind = s[BEHIND + i] - seen * worth
        s[BEHIND + i], s[CLEAR + i] = behind, clear - seen * hiding
        of_alpha = clear * worth - hiding * behind / (ONE - alpha)

        x = clamp(depth * softness + HALF, ZERO, ONE)
        of_depth = of_alpha * s[OPEN + i] * x * (ONE - x) * (f32(6) * opacity * softness)
        of_across, of_past = -of_depth / distance * across, -of_depth / distance * past * blunt
        of_t = of_depth * (wedge + TWO * belly * t) if abs(beyond) < ONE else ZERO
        of_beyond = (of_t - of_across * t * (TWO * bend + THREE * wave * t)) * (ONE / length)
        of_opacity = of_alpha * inside if opacity == unclamped else ZERO
        of_along, of_side = of_beyond + of_past + of_opacity * fade, of_across + of_opacity * lean

        d_along += of_along
        d_side += of_side
        d_cos += of_along * dx + of_side * dy
        d_sin += of_along * dy - of_side * dx
        d_length -= of_beyond * beyond + of_past * t
        d_bend -= of_across * t * (TWO * beyond - t)
        d_wave -= of_across * t * t * (THREE * beyond - TWO * t)
        d_width += of_depth
        d_soft -= of_depth * depth
        d_wedge += of_depth * t
        d_belly += of_depth * t * t
        d_red += seen * shade * r
        d_green += seen * shade * g
        d_blue += seen * shade * b
        d_opacity += of_opacity
        d_fade += of_opacity * along
        d_lean += of_opacity * side
    out[0], out[1] = d_side * sin - d_along * cos, -d_side * cos - d_along * sin
    out[2], out[3], out[4], out[5], out[6], out[7] = d_cos, d_sin, d_length, d_bend, d_wave, d_width
    out[8], out[9], out[10], out[11], out[12], out[13] = d_wedge, d_belly, d_red, d_green, d_blue, d_opacity
    out[14], out[15], out[16] = d_fade, d_lean, d_soft * softness


@Kernel
def backward(given: Any, worker: int, workers: int) -> None:
    shapes, numbers, lookups, table, tooth, starts, marks, colour, cover, of_colour, of_cover, of_pairs = given
    s = np.zeros(PLANES * AREA, f32)
    for tile in range(worker, len(starts) - 1, workers):
        where = locate(tile, colour.shape[2], colour.shape[3])
        _new_tile(s, numbers, tooth, where)
        for channel in range(4):
            plane = index(channel * AREA)
            load(s, plane, of_colour if channel < 3 else of_cover, channel % 3, where)
            load(s, TEMP, colour if channel < 3 else cover, channel % 3, where)
            for i in range(index(AREA)):
                s[BEHIND + i] += s[plane + i] * s[TEMP + i]
        for pair in range(starts[tile], starts[tile + 1]):
            mark = marks[pair]
            outline, lookup = _outline(shapes, mark, where), lookups[mark if len(table) else 0]
            span = _span(outline, shapes[mark, 16], numbers)
            if span[0] >= span[1]:
                continue
            if len(table):
                _texture(s, span, outline, shapes[mark, 16], numbers, lookup, table)
            _differentiate(s, span, outline, shapes[mark], numbers, lookup, of_pairs[pair])
