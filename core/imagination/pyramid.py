"""The sizes that style transfer works at, from coarse to fine, and its steps at each."""

import math
from typing import NamedTuple

from ..imaging.pictures import Size, scaled

# For each effort, the steps at each level. A level is named by the side of a square with its area.
STEPS = {
    "draft": {128: 30, 181: 20, 256: 30},
    "normal": {128: 20, 181: 10, 256: 30, 362: 18, 512: 26},
    "fine": {128: 40, 181: 40, 256: 60, 362: 50, 512: 50, 724: 35, 1024: 30},
}
# On a CPU the slim copy of VGG takes all but the last steps, in which VGG itself mends its mistakes.
REAL_STEPS = {"draft": 0, "normal": 13, "fine": 18}
_LEAST_SIDE = 16  # px, which VGG's three poolings leave two of
_MOST_STRETCH = 8  # times the square's side, so that a thin strip can't cost more than a square
_NEARLY = 0.98  # a level this close to the picture's own size is the last


class Level(NamedTuple):
    size: Size
    steps: int
    real_steps: int = 0  # the last of them


def pyramid_for(size: Size, effort: str, zoom: float = 1.0) -> list[Level]:
    """The levels for a picture that will be enlarged `zoom` times, none much above that size.

    A small picture takes the steps of the larger levels at its own size, where they are cheap.
    """
    sides, steps, own_side = list(STEPS[effort]), list(STEPS[effort].values()), zoom * math.sqrt(math.prod(size))
    last = min(sum(side < own_side * _NEARLY for side in sides), len(sides) - 1)
    finest = min(max(own_side, sides[0]), sides[last])
    sizes = [with_area(size, side * finest / sides[last]) for side in sides[: last + 1]]
    real_steps = round(REAL_STEPS[effort] * (sides[-1] / finest) ** 2)
    top = Level(sizes[-1], sum(steps[last:]), min(real_steps, sum(steps[last:])))
    return [*map(Level, sizes[:-1], steps), top]


def with_area(size: Size, side: float) -> Size:
    """`size`, scaled to the area of a square with this side."""
    height, width = scaled(size, side / math.sqrt(math.prod(size)))
    longest = round(side * _MOST_STRETCH)
    return min(max(height, _LEAST_SIDE), longest), min(max(width, _LEAST_SIDE), longest)
