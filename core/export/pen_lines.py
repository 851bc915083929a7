"""Turns strokes into the lines that a pen of one width draws for them.

The pen goes to and fro along a stroke, in lanes that spread where it is wide and meet where it tapers. Strokes that
are thinner than the pen would come out too dark. They are shortened to no less than a share `shortest`, and then
some are left out, until each place has its own amount of ink. Lengths are in artwork coordinates.
"""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from ..artwork import Stroke, StrokeLayer
from ..render.outlines import outlines
from ..runtime import limits
from .inks import PAPER, Inks

Box = tuple[float, float, float, float]  # left, top, right and bottom

_STATIONS = 24  # places along a stroke at which its width is read
_CHORD = 0.004  # the length of the straight pieces that make a curve
_LEAST_PIECES, _MOST_PIECES = 4, 500  # in one lane
_OPAQUE = 0.7  # paint this thick hides what is under it
_PITCH = 0.85  # pen widths between lanes that are to leave no hairline
_WORTH_LIFTING = 30  # pen widths; a shorter stretch that only its own ink covers is simply drawn through
_SOLID_LENGTH = 0.8  # the share of a stroke's length that its lanes surely fill
_ORDER_BITS = 8  # of x and of y, in the curve that puts neighbours in a row
_MAP_SIDE = 5000  # px at most, of the map of which stroke lies on top
_POINTS = 1_000_000  # tested against that map at a time


def count_lanes(layer: StrokeLayer, pen: float) -> int:
    return int(_Lanes(layer, pen, 0).counts.sum())


def pen_lines(inks: Inks, pen: float, shortest: float, extent: tuple[float, float], box: Box) -> list[list[np.ndarray]]:
    """For each ink, its lines as `[points, 2]`. They lie within `box` and their masks, and none is hidden."""
    top = _TopStrokes(inks, pen, extent)
    lines: list[list[np.ndarray]] = [[] for _ in inks.colours]
    for index, layer in enumerate(inks.layers):
        points, rows = _Lanes(layer, pen, shortest).points()
        for some, owners in _in_batches(points, rows, top.pixel):
            dense, owner, corner = _subdivided(some, owners, top.pixel)
            shown = top.shows(dense, owner, index) & _inside(dense, box)
            for row, line in _runs(dense, owner, corner, shown):
                lines[top.inks[top.first[index] + row]].append(line)
    return lines


class _Lanes:
    """The lanes of all the strokes of a layer."""

    def __init__(self, layer: StrokeLayer, pen: float, shortest: float) -> None:
        self._strokes, self._blunt, self._pen = layer.strokes.double().numpy(), layer.medium.blunt, pen
        length, opacity = self._strokes[:, [Stroke.LENGTH, Stroke.OPACITY]].T
        rows = np.arange(len(length))[:, None]
        reach = length + self._width(rows, np.stack([-length, length], 1)).max(1) / 2 / self._blunt
        stations = reach[:, None] * ((np.arange(_STATIONS) + 0.5) * 2 / _STATIONS - 1)
        pens = self._width(rows, stations) * opacity[:, None] / pen + 1e-12  # how many it takes to give the ink there
        inked = pens.clip(max=1)
        self._middle, owed = (inked * stations).sum(1) / inked.sum(1), inked.mean(1) * 2 * reach
        dot = pen * np.pi / 4  # the round tip adds as much ink as a line this long
        span = np.maximum(owed, shortest * 2 * reach).clip(min=dot)
        self._reach = (span - dot).clip(min=pen / 10) / 2
        # Thick paint is filled solid. Thin paint is hatched, with gaps between the lanes.
        needed = np.where(
            opacity > _OPAQUE, np.ceil((pens.max(1) - 1.1) / _PITCH) + 1, (pens.sum(1) / inked.sum(1)).round()
        )
        self.counts = needed.clip(1, limits.PLOT_LINES + 1).astype(int) * _thinned_out(self._strokes, owed, span)

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """The pen's way through all the lanes in order, and the stroke that each point belongs to."""
        owners, lanes = _ragged(self.counts)
        pieces = np.ceil(2 * self._reach / _CHORD).clip(_LEAST_PIECES, _MOST_PIECES).astype(int)
        group, number = _ragged(pieces[owners] + 1)
        rows, lane = owners[group], lanes[group]
        along = self._middle[rows] + self._reach[rows] * (2 * number / pieces[rows] - 1) * np.where(lane % 2, -1, 1)
        x, y, angle, length, _, bend, wave = self._strokes[rows, : Stroke.WEDGE].T
        opacity, last = self._strokes[rows, Stroke.OPACITY], self.counts[rows] - 1
        spread = (self._width(rows, along) * np.where(opacity > _OPAQUE, opacity, 1) - self._pen).clip(min=0)
        beyond = along / length.clip(min=1e-9)
        t = beyond.clip(-1, 1)  # past its ends, a stroke goes straight on
        centre = length * t * (bend * (2 * beyond - t) + wave * t * (3 * beyond - 2 * t))
        points = (
            x + 1j * y + (along + 1j * (centre + spread * (lane - last / 2) / last.clip(min=1))) * np.exp(1j * angle)
        )
        return np.stack([points.real, points.imag], 1), rows

    def _width(self, rows: np.ndarray, along: np.ndarray) -> np.ndarray:
        """The full width of strokes at distances from their middles, caps included."""
        columns = Stroke.LENGTH, Stroke.WIDTH, Stroke.WEDGE, Stroke.BELLY
        length, width, wedge, belly = (self._strokes[rows, column] for column in columns)
        t = (along / length.clip(min=1e-9)).clip(-1, 1)
        half, beyond = (width * (1 + t * (wedge + t * belly))).clip(min=0), (abs(along) - length).clip(min=0)
        return 2 * np.sqrt((half**2 - (beyond * self._blunt) ** 2).clip(min=0))


def _thinned_out(strokes: np.ndarray, owed: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Which strokes to draw, when each would lay down more ink than it is owed.

    This is error diffusion: what one stroke overpays or is denied passes to its neighbour of the same colour.
    """
    cells = (strokes[:, :2].clip(0, 0.999) * 2**_ORDER_BITS).astype(int)
    z_order = sum(((cells >> bit) & 1) @ (1, 2) << 2 * bit for bit in range(_ORDER_BITS))
    drawn, debt = np.ones(len(strokes), bool), 0.0
    order = np.lexsort([z_order, *strokes[:, Stroke.COLOUR].T])
    for row in order[cost[order] > owed[order]].tolist():
        debt += owed[row]
        drawn[row] = debt > cost[row] / 2
        debt -= cost[row] * drawn[row]
    return drawn


class _TopStrokes:
    """Maps of which opaque stroke lies on top at each place. Strokes are numbered through all the layers."""

    def __init__(self, inks: Inks, pen: float, extent: tuple[float, float]) -> None:
        self.pixel = max(pen / 3, 1 / _MAP_SIDE)
        self._pen, self._extent, self._layers = pen, np.array(extent), inks.layers
        self.inks = np.concatenate([inks.of_strokes(index).numpy() for index in range(len(inks.layers))])
        self.first = np.cumsum([0, *map(len, inks.layers)])
        self._whole, self._solid = self._map(0, 1), self._map(pen * 0.7, _SOLID_LENGTH)

    def shows(self, points: np.ndarray, rows: np.ndarray, index: int) -> np.ndarray:
        """Which points of a layer's strokes are to be drawn."""
        own, top = rows + self.first[index], self._read(self._whole, points)
        hidden = (top > own) & (self.inks[top] != self.inks[own])
        # Under its own ink, a line is left out only where that will surely be solid, or blacks would get pinholes.
        covered = self._read(self._solid, points) > own
        stretch = np.cumsum(_changes(covered) | _changes(rows))
        hidden |= covered & (np.bincount(stretch)[stretch] * self.pixel > _WORTH_LIFTING * self._pen)
        shown, mask = ~hidden & (self.inks[own] != PAPER), self._layers[index].mask
        return shown if mask is None else shown & (self._read(np.asarray(mask), points) > 127)

    def _map(self, inset: float, length: float) -> np.ndarray:
        """With each stroke's sides drawn in by `inset`, and a share of its length."""
        top = Image.new("I", np.ceil(self._extent / self.pixel).astype(int).tolist(), -1)
        for first, layer in zip(self.first.tolist(), self._layers, strict=False):
            strokes, painted = layer.strokes.clone(), top.copy()
            strokes[:, Stroke.WIDTH] -= inset
            strokes[:, [Stroke.LENGTH, Stroke.BEND]] *= length  # the bend too, to stay on the same curve
            hiding = (strokes[:, Stroke.OPACITY] > _OPAQUE) & (strokes[:, Stroke.WIDTH] > 0)
            draw, polygons = ImageDraw.Draw(painted), (outlines(strokes, layer.medium.blunt) / self.pixel).floor()
            for row in hiding.nonzero()[:, 0].tolist():
                draw.polygon(polygons[row].flatten().tolist(), first + row)
            top.paste(painted, mask=layer.mask and layer.mask.resize(top.size).convert("1", dither=Image.Dither.NONE))
        return np.asarray(top)

    def _read(self, picture: np.ndarray, points: np.ndarray) -> np.ndarray:
        size = np.array(picture.shape[::-1])
        x, y = (points / self._extent * size).clip(0, size - 1).astype(int).T
        return picture[y, x]


def _in_batches(points: np.ndarray, rows: np.ndarray, step: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Whole strokes, few enough at a time that their subdivided points take little memory."""
    if len(points):
        starts = np.flatnonzero(_changes(rows))
        cuts = starts[_changes(starts // max(round(_POINTS * step / _CHORD), 1))][1:]
        yield from zip(np.split(points, cuts), np.split(rows, cuts), strict=True)


def _subdivided(points: np.ndarray, rows: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points no more than `step` apart, their strokes, and which of them are the original corners."""
    onward = np.diff(points, axis=0, append=points[-1:]) * (np.diff(rows, append=-1) == 0)[:, None]
    pieces = np.ceil(np.hypot(*onward.T) / step).clip(1, _MAP_SIDE).astype(int)
    corner, number = _ragged(pieces)
    return points[corner] + onward[corner] * (number / pieces[corner])[:, None], rows[corner], number == 0


def _runs(
    points: np.ndarray, rows: np.ndarray, corner: np.ndarray, shown: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each unbroken stretch of shown points, by its ends and corners alone, with its stroke."""
    first = _changes(rows) | _changes(shown)
    kept = shown & (corner | first | np.roll(first, -1))
    starts = np.flatnonzero(first[kept])
    for row, line in zip(rows[kept][starts].tolist(), np.split(points[kept], starts[1:]), strict=False):
        if len(line) > 1:
            yield row, line


def _inside(points: np.ndarray, box: Box) -> np.ndarray:
    return np.logical_and.reduce((points >= box[:2]) & (points <= box[2:]), axis=1)


def _changes(values: np.ndarray) -> np.ndarray:
    """Where a value differs from the one before it, as the first does."""
    return np.concatenate([[True], values[1:] != values[:-1]])


def _ragged(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes laid end to end: each member's group, and its number within that."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]
