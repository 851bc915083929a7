"""When a run ends, and how its step size falls on the way."""

import math
from collections.abc import Callable

_COSINE_FLOOR = 0.02  # of the full step size, so that the last steps still move
_LINE_END = 1.01  # just past the run's end, for the same reason


def after(steps: int) -> Callable[[int], float]:
    """The progress of a run that ends after so many steps."""
    return lambda done: done / steps if steps else 1.0


def cosine(fraction: float) -> float:
    return _COSINE_FLOOR + (1 - _COSINE_FLOOR) / 2 * (1 + math.cos(math.pi * fraction))


def hold_then_fall(hold: float) -> Callable[[float], float]:
    """A schedule that keeps the full step size for a share of the run, then falls in a line."""
    return lambda fraction: min(1.0, (_LINE_END - fraction) / (1 - hold))
