"""`patches._definition` and its gradient in Triton."""

import triton
import triton.language as tl

from .tile import AREA, add_sum, clamp, kernel, load_colour, pixels, store_colour


@triton.jit
def _locate(m: tl.tensor, slot: tl.tensor, texels: tl.tensor, dx: tl.tensor, dy: tl.tensor) -> tuple:
    """Each pixel's upper left texel, the one below that, and its place between the four."""
    stride, rows = tl.load(slot + 1), tl.load(slot + 2)
    u = clamp(tl.load(m + 2) * dx + tl.load(m + 3) * dy + (stride - 1) * 0.5, 0.0, stride - 1.5)
    v = clamp(tl.load(m + 4) * dx + tl.load(m + 5) * dy + (rows - 1) * 0.5, 0.0, rows - 1.5)
    at = texels + tl.load(slot) + v.to(tl.int32) * stride + u.to(tl.int32)
    return at, at + stride, u - tl.floor(u), v - tl.floor(v)


@triton.jit
def _sample(above: tl.tensor, below: tl.tensor, right: tl.tensor, down: tl.tensor, shift: tl.constexpr) -> tuple:
    """One channel in 0..255, and its slopes to the right and down. The channels' equal loads compile to one."""
    a, b = ((tl.load(above) >> shift) & 255).to(tl.float32), ((tl.load(above + 1) >> shift) & 255).to(tl.float32)
    c, d = ((tl.load(below) >> shift) & 255).to(tl.float32), ((tl.load(below + 1) >> shift) & 255).to(tl.float32)
    upper, lower = a + (b - a) * right, c + (d - c) * right
    return upper + (lower - upper) * down, b - a + (d - c - b + a) * down, lower - upper


@triton.jit
def _dot(first: tl.tensor, stride: tl.constexpr, r: tl.tensor, g: tl.tensor, b: tl.tensor) -> tl.tensor:
    return tl.load(first) * r + tl.load(first + stride) * g + tl.load(first + 2 * stride) * b


@kernel
def forward(
    numbers: tl.tensor,
    slots: tl.tensor,
    texels: tl.tensor,
    starts: tl.tensor,
    marks: tl.tensor,
    hiding: tl.tensor,
    unit: tl.tensor,
    layer: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
) -> None:
    picture, px, py, at, valid = pixels(height, width)
    zero = tl.zeros([AREA], tl.float32)
    red, green, blue, alpha, clear = zero, zero, zero, zero, zero + 1
    for pair in range(tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)):
        mark = tl.load(marks + pair)
        m = numbers + mark * 16
        above, below, right, down = _locate(m, slots + mark * 3, texels, px - tl.load(m), py - tl.load(m + 1))
        r, _r_u, _r_v = _sample(above, below, right, down, 0)
        g, _g_u, _g_v = _sample(above, below, right, down, 8)
        b, _b_u, _b_v = _sample(above, below, right, down, 16)
        a, _a_u, _a_v = _sample(above, below, right, down, 24)
        seen = clear * (tl.load(m + 15) * unit)
        red += seen * _dot(m + 6, 1, r, g, b)
        green += seen * _dot(m + 9, 1, r, g, b)
        blue += seen * _dot(m + 12, 1, r, g, b)
        alpha += seen * a
        clear -= seen * a * hiding
    plane = height * width
    first = picture * 4 * plane + at
    store_colour(layer, first, plane, valid, red, green, blue)
    tl.store(layer + first + 3 * plane, alpha, valid)


@kernel
def backward(
    numbers: tl.tensor,
    slots: tl.tensor,
    texels: tl.tensor,
    starts: tl.tensor,
    marks: tl.tensor,
    hiding: tl.tensor,
    unit: tl.tensor,
    layer: tl.tensor,
    gradient: tl.tensor,
    of_numbers: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
) -> None:
    picture, px, py, at, valid = pixels(height, width)
    plane = height * width
    first = picture * 4 * plane + at
    red, green, blue = load_colour(gradient, first, plane, valid)  # each is scaled by what still shows
    alpha = tl.load(gradient + first + 3 * plane, valid, 0.0)
    final_red, final_green, final_blue = load_colour(layer, first, plane, valid)
    behind = red * final_red + green * final_green + blue * final_blue
    behind += alpha * tl.load(layer + first + 3 * plane, valid, 0.0)
    for pair in range(tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)):
        mark = tl.load(marks + pair)
        m, out = numbers + mark * 16, of_numbers + mark * 16
        dx, dy, weight = px - tl.load(m), py - tl.load(m + 1), tl.load(m + 15) * unit
        above, below, right, down = _locate(m, slots + mark * 3, texels, dx, dy)
        r, r_u, r_v = _sample(above, below, right, down, 0)
        g, g_u, g_v = _sample(above, below, right, down, 8)
        b, b_u, b_v = _sample(above, below, right, down, 16)
        a, a_u, a_v = _sample(above, below, right, down, 24)
        of_r, of_g = _dot(m + 6, 3, red, green, blue), _dot(m + 7, 3, red, green, blue)
        of_b = _dot(m + 8, 3, red, green, blue)
        behind -= weight * (of_r * r + of_g * g + of_b * b + alpha * a)
        through = 1 - weight * a * hiding
        of_a = alpha - hiding * behind / through
        of_u = weight * (of_r * r_u + of_g * g_u + of_b * b_u + of_a * a_u)
        of_v = weight * (of_r * r_v + of_g * g_v + of_b * b_v + of_a * a_v)

        add_sum(out, -of_u * tl.load(m + 2) - of_v * tl.load(m + 4))
        add_sum(out + 1, -of_u * tl.load(m + 3) - of_v * tl.load(m + 5))
        add_sum(out + 2, of_u * dx)
        add_sum(out + 3, of_u * dy)
        add_sum(out + 4, of_v * dx)
        add_sum(out + 5, of_v * dy)
        _add_row(out + 6, red * weight, r, g, b)
        _add_row(out + 9, green * weight, r, g, b)
        _add_row(out + 12, blue * weight, r, g, b)
        add_sum(out + 15, unit * (of_r * r + of_g * g + of_b * b + of_a * a))
        red, green, blue, alpha = red * through, green * through, blue * through, alpha * through


@triton.jit
def _add_row(out: tl.tensor, gradient: tl.tensor, r: tl.tensor, g: tl.tensor, b: tl.tensor) -> None:
    add_sum(out, gradient * r)
    add_sum(out + 1, gradient * g)
    add_sum(out + 2, gradient * b)
