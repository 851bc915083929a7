"""Turns strokes into the lines that a pen of one width draws for them.

A stroke is cut lengthwise into lanes a pen wide, and the pen goes up one lane and down the next. Each lane is as
long as gives the ink that the stroke has there, so a tapered or thin stroke keeps its tone. Lengths are in
artwork coordinates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..artwork import Stroke, StrokeLayer
from ..render.outlines import outlines
from ..runtime import limits
from .inks import PAPER, Inks

Box = tuple[float, float, float, float]  # left, top, right and bottom

_STATIONS = 24  # places along a stroke at which its width is read
_CHORD = 0.004  # the length of the straight pieces that make a curve
_OPAQUE = 0.7  # paint this thick hides what is under it
_WORTH_LIFTING = 10  # pen widths; a shorter stretch that only its own ink covers is simply drawn through
_MAP_SIDE = 5000  # px at most, of the map of which stroke lies on top
_POINTS = 1_000_000  # tested against that map at a time


class _Lanes(NamedTuple):
    stroke: np.ndarray  # the row that each lane belongs to
    offset: np.ndarray  # from the stroke's centre line
    start: np.ndarray  # along its chord
    end: np.ndarray


def count_lanes(layer: StrokeLayer, pen: float) -> int:
    return int(_Profile(layer, pen).lanes.sum())


def pen_lines(inks: Inks, pen: float, extent: tuple[float, float], box: Box) -> list[list[np.ndarray]]:
    """For each ink, its lines as `[points, 2]`. They lie within `box` and their masks, and none is hidden."""
    top = _TopStrokes(inks, min(3 / pen, _MAP_SIDE), extent)
    lines: list[list[np.ndarray]] = [[] for _ in inks.colours]
    for index, layer in enumerate(inks.layers):
        points, rows = _paths(layer, _Profile(layer, pen).laid_out())
        for some, owners in _in_batches(points, rows, top.pixel):
            dense, owner, corner = _subdivided(some, owners, top.pixel)
            shown = top.shows(dense, owner, index, _WORTH_LIFTING * pen) & _inside(dense, box)
            for row, line in _runs(dense, owner, corner, shown):
                lines[top.inks[top.first[index] + row]].append(line)
    return lines


class _Profile:
    """How wide each stroke of a layer is along its length, caps included."""

    def __init__(self, layer: StrokeLayer, pen: float) -> None:
        self._strokes, self._pen = layer.strokes.double().numpy(), pen
        length, width, wedge, belly = self._strokes[:, [Stroke.LENGTH, Stroke.WIDTH, Stroke.WEDGE, Stroke.BELLY]].T[
            ..., None
        ]
        cap = width * (1 + abs(wedge) + belly).clip(min=0) / layer.medium.blunt
        self._step = 2 * (length + cap) / _STATIONS
        self._along = (np.arange(_STATIONS) + 0.5 - _STATIONS / 2) * self._step
        t = (self._along / length.clip(min=1e-9)).clip(-1, 1)
        half, beyond = (width * (1 + t * (wedge + t * belly))).clip(min=0), (abs(self._along) - length).clip(min=0)
        self._half = np.sqrt((half**2 - (beyond * layer.medium.blunt) ** 2).clip(min=0))
        # Thin paint is drawn as lines with gaps between them.
        self._pitch = pen / self._strokes[:, Stroke.OPACITY].clip(min=1e-3)
        self.lanes = np.ceil(2 * self._half.max(1) / self._pitch - 0.2).clip(1, limits.PLOT_LINES + 1).astype(int)

    def laid_out(self) -> _Lanes:
        row, lane = _ragged(self.lanes)
        pitch, half, last = self._pitch[row], self._half[row], self.lanes[row] - 1
        offset = (lane - last / 2) * pitch
        low, high = np.where(lane == 0, -np.inf, offset - pitch / 2), np.where(lane == last, np.inf, offset + pitch / 2)
        ink = (np.minimum(half, high[:, None]) - np.maximum(-half, low[:, None])).clip(min=0) + 1e-12
        middle = (ink * self._along[row]).sum(1) / ink.sum(1)
        length = ink.sum(1) * self._step[row, 0] / pitch
        # The round tip adds a dot's worth of ink. A stroke with less than that gets its dot only sometimes.
        dot = self._pen * np.pi / 4
        drawn = length > dot * (self._strokes[row, Stroke.SEED] % 1)
        reach = (length - dot).clip(min=self._pen / 10) / 2 * np.where(lane % 2, -1, 1)
        return _Lanes(row[drawn], offset[drawn], (middle - reach)[drawn], (middle + reach)[drawn])


def _paths(layer: StrokeLayer, lanes: _Lanes) -> tuple[np.ndarray, np.ndarray]:
    """The points of all the lanes in order, and the stroke that each point belongs to."""
    pieces = np.ceil(abs(lanes.end - lanes.start) / _CHORD).clip(1, 500).astype(int)
    lane, number = _ragged(pieces + 1)
    along = lanes.start[lane] + (lanes.end - lanes.start)[lane] * number / pieces[lane]
    rows = lanes.stroke[lane]
    x, y, angle, length, _, bend, wave = layer.strokes[:, : Stroke.WEDGE].numpy()[rows].T
    beyond = along / length.clip(min=1e-9)
    t = beyond.clip(-1, 1)  # past its ends, a stroke goes straight on
    across = lanes.offset[lane] + length * t * (bend * (2 * beyond - t) + wave * t * (3 * beyond - 2 * t))
    points = x + 1j * y + (along + 1j * across) * np.exp(1j * angle)
    return np.stack([points.real, points.imag], 1), rows


class _TopStrokes:
    """A map of which opaque stroke lies on top at each place. Strokes are numbered through all the layers."""

    def __init__(self, inks: Inks, side: float, extent: tuple[float, float]) -> None:
        self.pixel, self._extent, self._layers = 1 / side, np.array(extent), inks.layers
        self.inks = np.concatenate([inks.of_strokes(index).numpy() for index in range(len(inks.layers))])
        self.first = np.cumsum([0, *map(len, inks.layers)])
        width, height = np.ceil(self._extent * side).astype(int).tolist()
        top = Image.new("I", (width, height), -1)
        for first, layer in zip(self.first.tolist(), inks.layers, strict=False):
            painted = top.copy()
            draw, polygons = ImageDraw.Draw(painted), outlines(layer.strokes, layer.medium.blunt) * side - 0.5
            for row in (layer.strokes[:, Stroke.OPACITY] > _OPAQUE).nonzero()[:, 0].tolist():
                draw.polygon(polygons[row].round().flatten().tolist(), first + row)
            top.paste(painted, mask=layer.mask and layer.mask.resize(top.size).convert("1", dither=Image.Dither.NONE))
        self._top = np.asarray(top)

    def shows(self, points: np.ndarray, rows: np.ndarray, index: int, long: float) -> np.ndarray:
        """Which points of a layer's strokes are to be drawn."""
        own, top = rows + self.first[index], self._read(self._top, points)
        covered = top > own
        stretch = np.cumsum(_changes(covered) | _changes(rows))
        hidden = covered & ((self.inks[top] != self.inks[own]) | (np.bincount(stretch)[stretch] * self.pixel > long))
        shown, mask = ~hidden & (self.inks[own] != PAPER), self._layers[index].mask
        return shown if mask is None else shown & (self._read(np.asarray(mask), points) > 127)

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
