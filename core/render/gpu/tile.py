"""What the Triton kernels share. One program draws one tile, a pixel to a lane."""

import triton
import triton.language as tl

from .. import tiles

TILE = tl.constexpr(tiles.TILE)
AREA = tl.constexpr(tiles.AREA)

# Sizes vary from job to job, and each specialisation would cost a compile.
kernel = triton.jit(do_not_specialize=["count", "height", "width"])


@triton.jit
def clamp(x: tl.tensor, low: tl.tensor, high: tl.tensor) -> tl.tensor:
    return tl.minimum(tl.maximum(x, low), high)


@triton.jit
def pixels(height: tl.tensor, width: tl.tensor) -> tuple:
    """This tile's picture, its pixel centres, their offsets in a plane, and which are in the picture."""
    tile, lane = tl.program_id(0), tl.arange(0, AREA)
    rows, columns = (height + TILE - 1) // TILE, (width + TILE - 1) // TILE
    row, column = tile // columns % rows * TILE + lane // TILE, tile % columns * TILE + lane % TILE
    inside = (row < height) & (column < width)
    return tile // (rows * columns), column + 0.5, row + 0.5, row * width + column, inside


@triton.jit
def load_colour(pictures: tl.tensor, at: tl.tensor, plane: tl.tensor, inside: tl.tensor) -> tuple:
    return (
        tl.load(pictures + at, inside, 0.0),
        tl.load(pictures + at + plane, inside, 0.0),
        tl.load(pictures + at + 2 * plane, inside, 0.0),
    )


@triton.jit
def store_colour(
    pictures: tl.tensor,
    at: tl.tensor,
    plane: tl.tensor,
    inside: tl.tensor,
    red: tl.tensor,
    green: tl.tensor,
    blue: tl.tensor,
) -> None:
    tl.store(pictures + at, red, inside)
    tl.store(pictures + at + plane, green, inside)
    tl.store(pictures + at + 2 * plane, blue, inside)


@triton.jit
def add_sum(target: tl.tensor, values: tl.tensor) -> None:
    tl.atomic_add(target, tl.sum(values), sem="relaxed")
