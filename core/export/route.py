"""A short route for a pen: nearest neighbour first, then 2-opt.

Line n has the ends 2n and 2n + 1. A tour lists all the ends in the order in which the pen comes to them.
"""

import numpy as np

_NEIGHBOURS = 8  # ends that are looked at around each
_SWEEPS = 2  # of 2-opt; more gain little


def short_route(lines: list[np.ndarray]) -> list[np.ndarray]:
    """The same lines, reordered and some reversed, starting near the page's top left corner."""
    if len(lines) < 2:
        return lines
    ends = np.array([(line[0], line[-1]) for line in lines]).reshape(-1, 2)
    tour = _untangled(_nearest_first(ends), ends)
    return [lines[end // 2][:: -1 if end % 2 else 1] for end in tour[::2].tolist()]


def _nearest_first(ends: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    waiting, here = np.ones(len(ends), bool), np.zeros(2)
    tour: list[int] = []
    while len(tour) < len(ends):
        # A tree can't forget, so it is built again whenever half of its lines are drawn.
        numbers = np.flatnonzero(waiting)
        tree = KDTree(ends[numbers])
        for _ in range(max(len(numbers) // 4, 1)):
            count, near = _NEIGHBOURS, numbers[:0]
            while not len(near):
                near = numbers[tree.query(here, min(count, len(numbers)))[1]]
                count, near = 4 * count, near[waiting[near]]
            tour += [int(near[0]), int(near[0]) ^ 1]
            waiting[tour[-2:]], here = False, ends[tour[-1]]
    return np.array(tour)


def _untangled(tour: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Reverse any stretch of the tour whose two joins then become shorter."""
    from scipy.spatial import KDTree

    neighbours = KDTree(ends).query(ends, min(_NEIGHBOURS, len(ends)))[1].tolist()
    points, places = (ends @ (1, 1j)).tolist(), tour.argsort()
    for place in [*range(1, len(tour) - 1)] * _SWEEPS:
        step = 1 if place % 2 else -1  # to the other side of the pen's move
        end, partner = points[tour[place]], points[tour[place + step]]
        for neighbour in neighbours[tour[place]]:
            if (gain := abs(end - partner) - abs(end - points[neighbour])) <= 0:
                break
            other = int(places[neighbour])
            if other == place or (other - place) % 2 or not 0 < other < len(tour) - 1:
                continue
            beyond = points[tour[other + step]]
            if gain + abs(points[neighbour] - beyond) > abs(partner - beyond):
                first, last = sorted((place + place % 2, other + other % 2))
                tour[first:last] = tour[first:last][::-1]
                places[tour[first:last]] = np.arange(first, last)
                break
    return tour


def lengths(route: list[np.ndarray]) -> tuple[float, float]:
    """How far the pen goes down on the paper, and up between lines."""
    if not route:
        return 0.0, 0.0
    moves = np.hypot(*np.diff(np.concatenate(route), axis=0).T)
    up = float(moves[np.cumsum([len(line) for line in route])[:-1] - 1].sum())
    return float(moves.sum()) - up, up
