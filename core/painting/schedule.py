"""Shares a painting's strokes among its passes."""

from dataclasses import dataclass

from ..artwork import Schedule

_FAVOUR_FINE = 0.8  # a pass's share grows as its brush's width falls, to this power


@dataclass(frozen=True)
class Pass:
    count: int
    width: float  # the brush's half-width, in artwork coordinates
    level: float  # 0 for the first pass, 1 for the last


def plan(schedule: Schedule, count: int, spacing: float) -> list[Pass]:
    """Share strokes among brushes whose widths fall geometrically."""
    passes = min(schedule.passes, count)
    levels = [index / (passes - 1) for index in range(passes)] if passes > 1 else [0.5]
    widths = [schedule.broadest * (schedule.finest / schedule.broadest) ** level for level in levels]
    shares = [width**-_FAVOUR_FINE for width in widths]
    counts = [1 + int((count - passes) * share / sum(shares)) for share in shares]
    counts[-1] += count - sum(counts)
    return [Pass(n, width * spacing, level) for n, width, level in zip(counts, widths, levels, strict=True)]
