"""A short route for a pen: from the end of each line to the nearest end of one not yet drawn."""

import numpy as np

_NEIGHBOURS = 8  # ends looked at first; more are tried only if those are all drawn


def short_route(lines: list[np.ndarray]) -> list[np.ndarray]:
    """The same lines, reordered and some reversed, starting near the page's top left corner."""
    from scipy.spatial import KDTree

    ends = np.array([(line[0], line[-1]) for line in lines]).reshape(-1, 2)
    waiting, here = np.ones(len(ends), bool), np.zeros(2)
    route: list[np.ndarray] = []
    while len(route) < len(lines):
        # A tree can't forget, so it is built again whenever half of its lines are drawn.
        numbers = np.flatnonzero(waiting)
        tree = KDTree(ends[numbers])
        for _ in range(max(len(numbers) // 4, 1)):
            count, near = _NEIGHBOURS, numbers[:0]
            while not len(near):
                near = numbers[tree.query(here, min(count, len(numbers)))[1]]
                count, near = 4 * count, near[waiting[near]]
            line, backwards = divmod(int(near[0]), 2)
            waiting[2 * line : 2 * line + 2] = False
            route.append(lines[line][::-1] if backwards else lines[line])
            here = route[-1][-1]
    return route


def lengths(route: list[np.ndarray]) -> tuple[float, float]:
    """How far the pen goes down on the paper, and up between lines."""
    if not route:
        return 0.0, 0.0
    moves = np.hypot(*np.diff(np.concatenate(route), axis=0).T)
    up = float(moves[np.cumsum([len(line) for line in route])[:-1] - 1].sum())
    return float(moves.sum()) - up, up
