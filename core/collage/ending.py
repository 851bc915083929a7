"""Ends a run once its picture has stopped improving."""

from collections.abc import Callable
from statistics import fmean

_STRETCHES = 10  # that a run is judged in
_SHORTEST = 8  # steps: over fewer, a score is mostly the noise of the critic's views
_WORTHWHILE = 0.05  # the least that a stretch must gain, as a share of all that the run has gained


def until_level(steps: int, score: Callable[[], float]) -> Callable[[int], float]:
    """The progress of a run of at most so many steps, given its score after each.

    Once a stretch gains next to nothing, the rest of the schedule is hurried through in one more, so that the step
    size still falls and the patches settle.
    """
    stretch, scores = max(steps // _STRETCHES, _SHORTEST), list[float]()
    level_at = steps

    def progress(done: int) -> float:
        nonlocal level_at
        if done > len(scores):
            scores.append(score())
        if done % stretch == 0 and 3 * stretch <= done < level_at:
            first, before, last = (
                fmean(scores[start : start + stretch]) for start in (0, done - 2 * stretch, done - stretch)
            )
            level_at = done if last - before < _WORTHWHILE * (last - first) else level_at
        hurried = max(done - level_at, 0) / stretch
        return min(done / steps + hurried * (1 - level_at / steps), 1) if steps else 1.0

    return progress
