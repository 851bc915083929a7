"""`tiles.bin_marks` as a counting sort."""

from typing import Any

import numpy as np

from ..tiles import REACH, TILE
from .jit import compiled, f32


@compiled
def scan(boxes: Any, rows: int, columns: int, cursors: Any, marks: Any) -> None:
    """Advance each tile's cursor once for every mark that touches it, and fill `marks` if it has room."""
    batch, count = boxes.shape[:2]
    for mark in range(batch * count - 1, -1, -1):
        picture = mark // count
        x, y, cos, sin, along, across = boxes[picture, mark % count]
        if not np.isfinite(x + y + cos + sin + along + across):
            continue
        half_x, half_y = abs(cos) * along + abs(sin) * across, abs(sin) * along + abs(cos) * across
        reach = f32(REACH) * (abs(cos) + abs(sin))
        left, right = min(max((x - half_x) // TILE, 0), columns), max(min((x + half_x) // TILE + 1, columns), 0)
        top, bottom = min(max((y - half_y) // TILE, 0), rows), max(min((y + half_y) // TILE + 1, rows), 0)
        for row in range(int(top), int(bottom)):
            dy = f32((row + 0.5) * TILE) - y
            for column in range(int(left), int(right)):
                dx = f32((column + 0.5) * TILE) - x
                if abs(dx * cos + dy * sin) <= along + reach and abs(dy * cos - dx * sin) <= across + reach:
                    tile = (picture * rows + row) * columns + column
                    if len(marks):
                        marks[cursors[tile]] = mark
                    cursors[tile] += 1
