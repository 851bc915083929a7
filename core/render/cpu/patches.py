"""`patches._definition` and its gradient, a tile at a time, topmost patch first.

`hiding` is 1 for the ordered compositor and 0 for the sum, where nothing hides anything.
"""

from typing import Any

import numpy as np

from ..compositors import MAX_ALPHA
from ..tiles import AREA
from .jit import HALF, ONE, ZERO, Kernel, clamp, f32, fill, index, load, locate, part, pixel, store

# Planes of the scratch array. In the backward pass the first four hold the incoming gradient.
PLANES = 9
RED, GREEN, BLUE, ALPHA, CLEAR, BEHIND, TEMP, RIGHT, DOWN = (index(plane * AREA) for plane in range(PLANES))
CORNERS = 4  # planes of the integer scratch array: each pixel's four texels
UPPER_LEFT, UPPER_RIGHT, LOWER_LEFT, LOWER_RIGHT = (index(plane * AREA) for plane in range(CORNERS))


@part
def _new_tile(s: Any) -> None:
    for plane in (RED, GREEN, BLUE, ALPHA, BEHIND):
        fill(s, plane, ZERO)
    fill(s, CLEAR, ONE)


@part
def _fetch(s: Any, corners: Any, m: Any, slot: Any, texels: Any, where: Any) -> bool:
    """Gather each pixel's texels and its place between them. False if all of them are transparent."""
    x, y, ux, uy, vx, vy = m[0] - f32(where[2]), m[1] - f32(where[1]), m[2], m[3], m[4], m[5]
    offset, stride, width, height = slot[0], slot[1], f32(slot[1]), f32(slot[2])
    for i in range(index(AREA)):
        px, py = pixel(i)
        u = clamp(ux * (px - x) + uy * (py - y) + (width - ONE) * HALF, ZERO, width - f32(1.5))
        v = clamp(vx * (px - x) + vy * (py - y) + (height - ONE) * HALF, ZERO, height - f32(1.5))
        s[RIGHT + i], s[DOWN + i] = u - np.floor(u), v - np.floor(v)
        corners[UPPER_LEFT + i] = offset + np.int32(v) * stride + np.int32(u)
    seen = np.int32(0)
    for i in range(index(AREA)):
        upper = index(np.uint32(corners[UPPER_LEFT + i]))
        lower = upper + index(stride)
        a, b, c, d = texels[upper], texels[upper + index(1)], texels[lower], texels[lower + index(1)]
        corners[UPPER_LEFT + i], corners[UPPER_RIGHT + i] = a, b
        corners[LOWER_LEFT + i], corners[LOWER_RIGHT + i] = c, d
        seen |= a | b | c | d
    return bool(seen != 0)


@part
def _byte(texel: Any, shift: int) -> Any:
    return f32(np.int32((texel >> shift) & 255))


@part
def _sample(s: Any, corners: Any, i: Any, shift: int) -> tuple[Any, Any, Any]:
    """One channel in 0..255, and its slopes to the right and down."""
    a, b = _byte(corners[UPPER_LEFT + i], shift), _byte(corners[UPPER_RIGHT + i], shift)
    c, d = _byte(corners[LOWER_LEFT + i], shift), _byte(corners[LOWER_RIGHT + i], shift)
    upper, lower = a + (b - a) * s[RIGHT + i], c + (d - c) * s[RIGHT + i]
    return upper + (lower - upper) * s[DOWN + i], b - a + (d - c - b + a) * s[DOWN + i], lower - upper


@part
def _unit(hiding: Any) -> Any:
    """From a byte to the share of a pixel that a patch of weight 1 covers."""
    return (f32(MAX_ALPHA) if hiding else ONE) / f32(255)


@part
def _paste(s: Any, corners: Any, m: Any, hiding: Any) -> None:
    rr, rg, rb, gr, gg, gb, br, bg, bb = m[6], m[7], m[8], m[9], m[10], m[11], m[12], m[13], m[14]
    weight = m[15] * _unit(hiding)
    for i in range(index(AREA)):
        r, g = _sample(s, corners, i, 0)[0], _sample(s, corners, i, 8)[0]
        b, a = _sample(s, corners, i, 16)[0], _sample(s, corners, i, 24)[0]
        seen = s[CLEAR + i] * weight
        s[RED + i] += seen * (rr * r + rg * g + rb * b)
        s[GREEN + i] += seen * (gr * r + gg * g + gb * b)
        s[BLUE + i] += seen * (br * r + bg * g + bb * b)
        s[ALPHA + i] += seen * a
        s[CLEAR + i] -= seen * a * hiding


@Kernel
def forward(given: Any, worker: int, workers: int) -> None:
    numbers, slots, texels, starts, marks, hiding, layer = given
    s, corners = np.zeros(PLANES * AREA, f32), np.zeros(CORNERS * AREA, np.int32)
    for tile in range(worker, len(starts) - 1, workers):
        where = locate(tile, layer.shape[2], layer.shape[3])
        _new_tile(s)
        for pair in range(starts[tile], starts[tile + 1]):
            mark = marks[pair]
            if _fetch(s, corners, numbers[mark], slots[mark], texels, where):
                _paste(s, corners, numbers[mark], hiding)
        for channel in range(4):
            store(s, index(channel * AREA), layer, channel, where)


@part
def _differentiate(s: Any, corners: Any, m: Any, where: Any, hiding: Any, out: Any) -> None:
    x, y = m[0] - f32(where[2]), m[1] - f32(where[1])
    rr, rg, rb, gr, gg, gb, br, bg, bb = m[6], m[7], m[8], m[9], m[10], m[11], m[12], m[13], m[14]
    weight = m[15] * _unit(hiding)
    d_u = d_v = d_ux = d_uy = d_vx = d_vy = d_weight = ZERO
    d_rr = d_rg = d_rb = d_gr = d_gg = d_gb = d_br = d_bg = d_bb = ZERO
    for i in range(index(AREA)):
        r, r_u, r_v = _sample(s, corners, i, 0)
        g, g_u, g_v = _sample(s, corners, i, 8)
        b, b_u, b_v = _sample(s, corners, i, 16)
        a, a_u, a_v = _sample(s, corners, i, 24)
        clear = s[CLEAR + i]
        red, green, blue = s[RED + i] * clear, s[GREEN + i] * clear, s[BLUE + i] * clear
        of_r, of_g = rr * red + gr * green + br * blue, rg * red + gg * green + bg * blue
        of_b, of_a = rb * red + gb * green + bb * blue, s[ALPHA + i] * clear
        behind = s[BEHIND + i] - weight * (of_r * r + of_g * g + of_b * b + of_a * a)
        through = ONE - weight * a * hiding
        s[BEHIND + i], s[CLEAR + i] = behind, clear * through
        of_a -= hiding * behind / through

        px, py = pixel(i)
        of_u = of_r * r_u + of_g * g_u + of_b * b_u + of_a * a_u
        of_v = of_r * r_v + of_g * g_v + of_b * b_v + of_a * a_v
        d_u += of_u
        d_v += of_v
        d_ux += of_u * (px - x)
        d_uy += of_u * (py - y)
        d_vx += of_v * (px - x)
        d_vy += of_v * (py - y)
        d_weight += of_r * r + of_g * g + of_b * b + of_a * a
        d_rr, d_rg, d_rb = d_rr + red * r, d_rg + red * g, d_rb + red * b
        d_gr, d_gg, d_gb = d_gr + green * r, d_gg + green * g, d_gb + green * b
        d_br, d_bg, d_bb = d_br + blue * r, d_bg + blue * g, d_bb + blue * b
    d_x, d_y = -d_u * m[2] - d_v * m[4], -d_u * m[3] - d_v * m[5]
    each = (d_x, d_y, d_ux, d_uy, d_vx, d_vy, d_rr, d_rg, d_rb, d_gr, d_gg, d_gb, d_br, d_bg, d_bb)
    for column in range(15):
        out[column] = each[column] * weight
    out[15] = d_weight * _unit(hiding)


@Kernel
def backward(given: Any, worker: int, workers: int) -> None:
    numbers, slots, texels, starts, marks, hiding, layer, gradient, of_pairs = given
    s, corners = np.zeros(PLANES * AREA, f32), np.zeros(CORNERS * AREA, np.int32)
    for tile in range(worker, len(starts) - 1, workers):
        where = locate(tile, layer.shape[2], layer.shape[3])
        _new_tile(s)
        for channel in range(4):
            plane = index(channel * AREA)
            load(s, plane, gradient, channel, where)
            load(s, TEMP, layer, channel, where)
            for i in range(index(AREA)):
                s[BEHIND + i] += s[plane + i] * s[TEMP + i]
        for pair in range(starts[tile], starts[tile + 1]):
            mark = marks[pair]
            if _fetch(s, corners, numbers[mark], slots[mark], texels, where):
                _differentiate(s, corners, numbers[mark], where, hiding, of_pairs[pair])
