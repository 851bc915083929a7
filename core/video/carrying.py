"""Moves strokes with the scene. Each follows the part of the scene in which it shows, not what passes in front."""

import torch
from torch import Tensor

from ..artwork import Medium, Paint, Stroke
from ..imaging.sampling import read
from ..painting.scene import Scene
from ..painting.tones import only_adds
from ..render.outlines import outlines
from ..render.strokes import draw_strokes
from .motion import Motion, places
from .tracks import Tracks

_SIDE = 160  # px at which it is seen where strokes show
_SEE_THROUGH = 0.7  # the opacity that strokes have for this, so that a buried one follows what is over it
_LEAST_SEEN = 1e-4  # px; a stroke that shows less, such as one past the frame, follows the flow nearest its middle
_STEADYING = 0.008  # of the long side; a smaller stroke is turned and scaled less, since its flow is too coarse
_MOST_GROWTH = 0.3  # of a stroke's size in one frame, as a logarithm
_STILL = 1e-5  # of the long side, a hundredth of a pixel
# Wear, where a stroke's stamina is 1 on average: for growing or shrinking by a factor of e, and for being torn a width.
_WEAR_OF_SCALE, _WEAR_OF_TEARING = 5.0, 0.05
_SAME_SIZE = 0.15  # as a logarithm; growing or shrinking so far is no wear
_WEAR_OF_COLOUR, _SAME_COLOUR = 4.0, 0.004  # for a change from black to white; and the change that is none


def carry(tracks: Tracks, medium: Medium, scene: Scene, motion: Motion, before: Tensor, after: Tensor) -> None:
    """Move, turn and scale each stroke as best fits the flow, and change its colour as the target's changes.

    `before` and `after` are the targets, at the size of the flow.
    """
    here, strokes = places(motion.flow), tracks.strokes
    after = read(after, here + motion.flow.permute(0, 2, 3, 1), motion.extent).permute(0, 3, 1, 2)
    glaze = medium.compositor == "glaze"
    change = ((after + 0.02) / (before + 0.02)).log() if glaze else after - before
    change = change * motion.changed
    # Places and moves are complex numbers in effect: the best factor from one to the other is a turn and a scale.
    (x, y), (u, v) = here.unbind(-1), motion.flow.unbind(1)
    moments = torch.stack([x, y, u, v, x * x + y * y, x * u + y * v, x * v - y * u, u * u + v * v], 1)
    means = _where_seen(tracks, medium, scene, torch.cat([moments, change], 1))
    x, y, u, v, square, dot, cross, speed = means[:, :8].T
    spread = (square - x * x - y * y).clamp(min=0) + _STEADYING**2
    growth, turn = (dot - x * u - y * v) / spread, (cross - x * v + y * u) / spread
    torn = (speed - u * u - v * v - (growth**2 + turn**2) * spread).clamp(min=0).sqrt()
    moves = speed > _STILL**2
    growth, turn = (each.clamp(-_MOST_GROWTH, _MOST_GROWTH) * moves for each in (growth, turn))

    dx, dy = strokes[:, Stroke.X] - x, strokes[:, Stroke.Y] - y
    strokes[:, Stroke.X] += (u + growth * dx - turn * dy) * moves
    strokes[:, Stroke.Y] += (v + growth * dy + turn * dx) * moves
    if not medium.angles:
        strokes[:, Stroke.ANGLE] += turn * (1 - scene.guidance)
    strokes[:, Stroke.LENGTH : Stroke.BEND] *= growth.exp()[:, None]
    if not medium.colours:  # a stroke can't pass from one of a palette's colours to another, so it is replaced
        colour, shift = strokes[:, Stroke.COLOUR], means[:, 8:]
        if glaze:  # each wash takes its share of the change
            seen = read(before, strokes[None, :, None, :2], motion.extent)[0, :, 0]
            share = ((colour + 0.02).log().neg().clamp(min=0) + 0.02) / ((seen + 0.02).log().neg().clamp(min=0) + 0.1)
            shift = colour * (shift * share.clamp(max=1)).expm1()
        strokes[:, Stroke.COLOUR] = (colour + shift).clamp(0, 1)
    else:
        tracks.stamina -= _WEAR_OF_COLOUR * (means[:, 8:].abs().mean(1) - _SAME_COLOUR).clamp(min=0)
    size = (strokes[:, Stroke.LENGTH] * strokes[:, Stroke.WIDTH]).sqrt()
    strain = (tracks.grown + growth).abs().clamp(min=_SAME_SIZE) - tracks.grown.abs().clamp(min=_SAME_SIZE)
    tracks.grown += growth
    tracks.stamina -= _WEAR_OF_SCALE * strain + _WEAR_OF_TEARING * torn / size * moves


def _where_seen(tracks: Tracks, medium: Medium, scene: Scene, fields: Tensor) -> Tensor:
    """`[N, C]`: the mean of each field over the pixels where each stroke shows.

    The picture's derivative by a stroke's colour is how much of it shows at each pixel, so the renderer's backward
    pass takes these sums, three fields at a time.
    """
    if only_adds(medium):  # then no stroke hides another, and each one's outline serves
        return read(fields, outlines(tracks.strokes, medium.blunt, steps=4)[None], scene.extent)[0].mean(1)
    view, strokes = scene.view(1 / _SIDE), tracks.strokes[None].clone()
    strokes[..., Stroke.OPACITY] = _SEE_THROUGH
    paint = Paint(blunt=medium.blunt)
    picture = draw_strokes(strokes.requires_grad_(), paint, strokes.new_zeros(()), view).colour
    coarse = view.fitted(fields)
    sums = [
        torch.autograd.grad(picture, strokes, three.contiguous(), retain_graph=True)[0][0, :, Stroke.COLOUR]
        for three in torch.cat([torch.ones_like(coarse[:, :1]), coarse], 1).split(3, 1)
    ]
    area, totals = torch.cat(sums, 1).split([1, fields.shape[1]], 1)
    nearest = read(fields, tracks.strokes[None, :, None, :2], scene.extent)[0, :, 0]
    return torch.where(area > _LEAST_SEEN, totals / area, nearest)
