"""Textures that are looked up in a stroke's own coordinates.

A texel has three channels. *Load* says where there is paint, *streak* varies its colour, and *height* its relief.
"""

import functools
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Paint, Scan
from ..runtime.jobs import job
from .brush import FULL_LOAD
from .noise import noise

MARK_SIDE = 256  # texels of a brush mark, along and across
_MARK_LEVELS = 7  # each half as large as the last
_BUILT_IN_MARKS = 12
_NOISE_SHAPE = (128, 512)  # texels along and across
_NOISE_LEVELS = 12  # each smoother than the last by √2, for strokes too thin to show the finest bristles
# For each kind of noise: the texels from a stroke's centre to its end and to its side, and the spectrum's slope.
_NOISES = {"bristle": (20.0, 110.0, 1.15), "wash": (40.0, 40.0, 1.7)}
_DRIEST, _WETTEST = -0.7, 0.8  # a mark's wetness; paint shows above 0


class Lookup(NamedTuple):
    """Where each stroke finds its texels. Every field is `[B, N]`."""

    along: Tensor  # texels per px
    first_row: Tensor  # at the stroke's centre
    across: Tensor  # texels per px, or per half-width for a mark
    first_column: Tensor
    offset: Tensor  # of its level in the table
    rows: Tensor  # of its level; powers of two, so that wrapping is a bit mask
    columns: Tensor


def texture(paint: Paint, seed: Tensor, length: Tensor, width: Tensor, margin: Tensor) -> tuple[Tensor, Lookup]:
    """The table `[texels, 3]`, and the lookups of strokes of these sizes in px, whose edges reach `margin` further."""
    if paint.texture == "marks":
        table = _marks(paint.brushes, seed.device)
        return table, _mark_lookup(len(table), seed, length + (width + margin) / paint.blunt, width + margin)
    span_along, span_across, slope = _NOISES[paint.texture]
    (rows, columns), across, one = _NOISE_SHAPE, span_across / width, torch.ones_like(seed)
    along = across if paint.texture == "wash" else span_along / (length + width)
    offset = (2 * across.log2()).round().clamp(0, _NOISE_LEVELS - 1) * (rows * columns)
    lookup = Lookup(along, (seed * 61).frac() * rows, across, seed * columns, offset, rows * one, columns * one)
    return _noise_table(slope, seed.device), lookup


def _mark_lookup(texels: int, seed: Tensor, length: Tensor, width: Tensor) -> Lookup:
    """A stroke's seed chooses its mark, and whether that is mirrored. The mark is stretched to fill the stroke."""

    def before(side: Tensor | int) -> Tensor | float:
        return (MARK_SIDE**2 - side**2) * 4 // 3

    each = before(MARK_SIDE >> _MARK_LEVELS)
    side = (2 * width).log2().round().exp2().clamp(MARK_SIDE >> (_MARK_LEVELS - 1), MARK_SIDE)
    mark = ((seed * 61).frac().abs() * (texels // each)).floor().clamp(max=texels // each - 1)
    mirror, middle = torch.where((seed * 997).frac() < 0.5, -1, 1), side / 2 - 0.5
    return Lookup(side / 2 / length, middle, mirror * side / 2, middle, mark * each + before(side), side, side)


@functools.lru_cache(maxsize=4)
@job
def _noise_table(slope: float, device: torch.device) -> Tensor:
    cutoffs = tuple(0.3 * 2 ** (-level / 2) for level in range(_NOISE_LEVELS))
    return torch.from_numpy(noise(_NOISE_SHAPE, slope, cutoffs, seed=1) / 2).view(-1, 1).repeat(1, 3).to(device)


@functools.lru_cache(maxsize=4)
@job
def _marks(scans: tuple[Scan, ...], device: torch.device) -> Tensor:
    made = [_scanned(scan, seed) for seed, scan in enumerate(scans)] or map(_hog_hair, range(_BUILT_IN_MARKS))
    marks = torch.stack([torch.from_numpy(np.stack(channels)).float() for channels in made])
    marks[:, 0] = marks[:, 0].clamp(_DRIEST, _WETTEST) - FULL_LOAD
    levels = [F.avg_pool2d(marks, 2**level).flatten(2) for level in range(_MARK_LEVELS)]
    return torch.cat(levels, 2).mT.flatten(0, 1).to(device)


def _fibres(seed: int, slope: float, cutoff: float, stretch: float) -> np.ndarray:
    return noise((MARK_SIDE, MARK_SIDE), slope, (cutoff,), seed, stretch)[0]


def _hog_hair(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The wetness, streak and height of one stroke of a stiff brush, from where it lands to where it lifts."""
    random, first = np.random.RandomState(seed), 10 * seed + 100
    u, v = np.meshgrid(np.linspace(0, 1, MARK_SIDE), np.linspace(-1, 1, MARK_SIDE), indexing="ij")
    hairs, clumps, lumps = (
        _fibres(first, 0.8, 0.15, 9),
        _fibres(first + 1, 1.3, 0.07, 9),
        _fibres(first + 2, 1.9, 0.09, 0.8),
    )
    roundness, slant, run_out = random.uniform(0, 0.12), random.uniform(-0.06, 0.06), random.uniform(0.1, 0.45)
    landed = u - 0.015 - roundness * v**2 - abs(slant) - slant * v + 0.008 * (clumps + lumps)
    aside = 0.93 - abs(v) + 0.02 * lumps + 0.008 * hairs
    left = (0.97 - u - 0.1 * v**2) / run_out  # of the paint: under 1, the hairs part and the mark breaks up
    body = np.minimum(left, 1.6) * 0.75 - 0.2 + (0.2 * clumps + 0.15 * hairs) * (0.7 + 0.6 * u)
    wetness = np.minimum.reduce([30 * landed, 9 * aside, body, 25 * (0.98 - u)])
    worn = random.uniform(0.25, 1)  # some brushes are soft, and leave few furrows
    swirls = _fibres(first + 3, 1.6, 0.03, 4)
    streak = 0.25 * swirls + worn * (0.16 * clumps + 0.1 * hairs) + 0.45 * v * random.uniform(-1, 1)
    # The brush ploughs the paint aside, and leaves a lip where it lands.
    ridges = np.exp(-(((aside - 0.1) / 0.09) ** 2)) * (0.5 + 0.4 * np.sign(v) + 0.25 * lumps)
    lip = np.exp(-(((landed - 0.06) / 0.05) ** 2))
    height = (
        worn * (0.03 * hairs + 0.15 * clumps) * (1 + 0.4 * swirls) + 0.1 * lumps + 0.8 * ridges + 0.7 * lip - 1.2 * u
    )
    return wetness, streak, height


def _scanned(scan: Scan, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scan gives the paint's cover. Its own unevenness, with some hairs, gives the streak and the height."""
    grey = torch.frombuffer(bytearray(scan.pixels), dtype=torch.uint8).view(1, 1, scan.side, scan.side) / 255
    cover = F.interpolate(grey, (MARK_SIDE, MARK_SIDE), mode="bilinear")[0, 0].numpy()
    uneven, hairs = cover - np.average(cover, weights=cover + 1e-6), _fibres(seed, 1.0, 0.12, 12)
    return _DRIEST + (_WETTEST - _DRIEST) * cover, 0.2 * hairs - 1.5 * uneven.clip(-0.3), 0.15 * hairs + uneven
