"""Moves strokes with the scene. Each follows the part of the scene in which it shows, not what passes in front."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.sampling import read
from ..painting.scene import Scene
from ..painting.tones import only_adds
from ..render.outlines import outlines
from .motion import Motion, beyond
from .tracks import Tracks

_INSIDE = 0.85, 0.4  # the flow is read on a stroke's outline, shrunk to each of these shares
_LIKE = 0.08  # a place whose colour is further than this from a stroke's has less say in its motion, by a factor of e
_OUTSIDE = 4.0  # such factors, by which a place past the frame has less
_STEADYING = 0.008  # of the long side; a smaller stroke is turned and scaled less, since its flow is too coarse
_MOST_GROWTH = 0.3  # of a stroke's size in one span, as a logarithm
_STILL = 1e-5  # of the long side, a hundredth of a pixel
# Wear, where a stroke's stamina is 1 on average: for growing or shrinking by a factor of e, and for being torn a width.
_WEAR_OF_SCALE, _WEAR_OF_TEARING = 5.0, 0.05
_SAME_SIZE = 0.15  # as a logarithm; growing or shrinking so far is no wear
_WEAR_OF_COLOUR, _SAME_COLOUR = 4.0, 0.004  # for a change from black to white; and the change in a frame that is none


class _Moved(NamedTuple):
    """For each of `K` flows and `N` strokes."""

    strokes: Tensor  # [K, N, Stroke.COLUMNS]
    growth: Tensor  # as a logarithm
    torn: Tensor  # how far the flow under a stroke strays from its one move
    means: Tensor  # [K, N, C]: any other fields, where it shows


def carry(tracks: Tracks, medium: Medium, scene: Scene, motion: Motion, before: Tensor, after: Tensor) -> Tensor:
    """Take the strokes to the later key, and give them at each frame on the way: `[K, N, Stroke.COLUMNS]`.

    `before` is the earlier key, and `after` the frames since, all in the medium's tones and at the size of the flow.
    A stroke's colour changes as theirs does.
    """
    glaze, after, strokes = medium.compositor == "glaze", motion.followed(after), tracks.strokes
    change = (((after + 0.02) / (before + 0.02)).log() if glaze else after - before) * motion.changed
    path, growth, torn, shift = _moved(strokes, medium, scene, torch.cat([motion.forward, change], 1), before)
    if not medium.colours:  # a stroke can't pass from one of a palette's colours to another, so it is replaced
        colour = strokes[:, Stroke.COLOUR]
        if glaze:  # each wash takes its share of the change
            seen = read(before, strokes[None, :, None, :2], motion.extent)[0, :, 0]
            share = ((colour + 0.02).log().neg().clamp(min=0) + 0.02) / ((seen + 0.02).log().neg().clamp(min=0) + 0.1)
            shift = colour * (shift * share.clamp(max=1)).expm1()
        path[..., Stroke.COLOUR] = (colour + shift).clamp(0, 1)
    else:
        tracks.stamina -= _WEAR_OF_COLOUR * (shift[-1].abs().mean(1) - _SAME_COLOUR * motion.frames).clamp(min=0)
    tracks.strokes = path[-1].clone()
    size = (strokes[:, Stroke.LENGTH] * strokes[:, Stroke.WIDTH]).sqrt()
    strain = (tracks.grown + growth[-1]).abs().clamp(min=_SAME_SIZE) - tracks.grown.abs().clamp(min=_SAME_SIZE)
    tracks.grown += growth[-1]
    tracks.stamina -= _WEAR_OF_SCALE * strain + _WEAR_OF_TEARING * torn[-1] / size
    return path


def traced_back(strokes: Tensor, medium: Medium, scene: Scene, motion: Motion, key: Tensor) -> Tensor:
    """Strokes that were laid on the later `key`, where they would have been at each frame of the span."""
    return torch.cat([_moved(strokes, medium, scene, motion.backward, key).strokes[1:], strokes[None]])


def _moved(strokes: Tensor, medium: Medium, scene: Scene, fields: Tensor, picture: Tensor) -> _Moved:
    """Move, turn and scale each stroke as best fits each flow. The flows are the fields' first two channels."""
    middle = strokes[:, None, :2]
    outline = outlines(strokes, medium.blunt, steps=3) - middle
    offsets = torch.cat([share * outline for share in _INSIDE], 1)
    points = (middle + offsets)[None]
    doubt = _OUTSIDE * (beyond(points, scene.extent) > 0)
    # Where the picture is unlike a stroke, something else is painted over it. A wash is like most of what it covers.
    seen = read(picture, points, scene.extent)[0]
    own = seen.sort(1).values[:, seen.shape[1] // 2] if only_adds(medium) else strokes[:, Stroke.COLOUR]
    doubt = doubt + (seen - own[:, None]).abs().mean(-1) / _LIKE
    weights = doubt[0].neg().softmax(1)
    centre = (offsets * weights[..., None]).sum(1)
    x, y = (offsets - centre[:, None]).unbind(-1)
    # Places and moves are complex numbers in effect: the best factor from one to the other is a turn and a scale.
    spread = (weights * (x * x + y * y)).sum(1) + _STEADYING**2
    found = read(fields, points.expand(len(fields), -1, -1, -1), scene.extent).permute(0, 3, 1, 2)
    means, (u, v) = (found * weights).sum(3), found[:, :2].unbind(1)
    growth, turn = (((first + second) * weights).sum(2) / spread for first, second in ((x * u, y * v), (x * v, -y * u)))
    speed, (u, v) = ((u * u + v * v) * weights).sum(2), means[:, :2].unbind(1)
    torn = (speed - u * u - v * v - (growth**2 + turn**2) * spread).clamp(min=0).sqrt()
    moves, (x, y) = speed > _STILL**2, centre.T
    growth, turn = (each.clamp(-_MOST_GROWTH, _MOST_GROWTH) * moves for each in (growth, turn))

    path = strokes.repeat(len(fields), 1, 1)
    path[..., Stroke.X] += (u - growth * x + turn * y) * moves
    path[..., Stroke.Y] += (v - growth * y - turn * x) * moves
    if not medium.angles:
        path[..., Stroke.ANGLE] += turn * (1 - scene.guidance)
    path[..., Stroke.LENGTH : Stroke.BEND] *= growth.exp()[..., None]
    return _Moved(path, growth, torn * moves, means[:, 2:].mT)
