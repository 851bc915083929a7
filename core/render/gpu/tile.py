"""What the Triton kernels share. One program draws one tile, a pixel to a lane."""

from typing import Any

import triton
import triton.language as tl

from .. import tiles

TILE = tl.constexpr(tiles.TILE)
AREA = tl.constexpr(tiles.AREA)

# Sizes vary from job to job, and each specialisation would cost a compile.
kernel = triton.jit(do_not_specialize=["height", "width"])


@triton.jit
def clamp(x: Any, low: Any, high: Any) -> Any:
    return tl.minimum(tl.maximum(x, low), high)


@triton.jit
def pixels(height: Any, width: Any) -> Any:
    """This tile's picture, its pixel centres, their offsets in a plane, and which are in the picture."""
    tile, lane = tl.program_id(0), tl.arange(0, AREA)
    rows, columns = (height + TILE - 1) // TILE, (width + TILE - 1) // TILE
    row, column = tile // columns % rows * TILE + lane // TILE, tile % columns * TILE + lane % TILE
    inside = (row < height) & (column < width)
    return tile // (rows * columns), column + 0.5, row + 0.5, row * width + column, inside


@triton.jit
def load_colour(pictures: Any, at: Any, plane: Any, inside: Any) -> Any:
    return (
        tl.load(pictures + at, inside, 0.0),
        tl.load(pictures + at + plane, inside, 0.0),
        tl.load(pictures + at + 2 * plane, inside, 0.0),
    )


@triton.jit
def store_colour(pictures: Any, at: Any, plane: Any, inside: Any, red: Any, green: Any, blue: Any) -> None:
    tl.store(pictures + at, red, inside)
    tl.store(pictures + at + plane, green, inside)
    tl.store(pictures + at + 2 * plane, blue, inside)


@triton.jit
def add_sum(target: Any, values: Any) -> None:
    tl.atomic_add(target, tl.sum(values), sem="relaxed")
