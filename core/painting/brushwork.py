"""The order of work: an underpainting, the passes over the whole picture, and then each close-up."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import resize, size_of
from ..runtime.studio import Studio
from . import constraints, edges, tones
from .attention import Attention, CloseUp
from .clarity import accented
from .goals import Painter, Stage, refined
from .ground import underpainting
from .inks import printed
from .scene import Scene
from .schedule import plan
from .settings import LEAST_STROKES
from .surface import with_broken_colour, with_impasto
from .technique import lay_pass

_PREVIEW_SIDE = 384
_LEAST_FOR_ONE, _MOST_FOR_ONE, _MOST_FOR_ALL = 0.12, 0.3, 0.5  # a close-up's share of the strokes
_SHARE_A_SIDE = 0.7  # what that gains for each unit of its side
_ACCENT = {"over": 0.8, "glaze": 0.15}  # the amount of an unsharp mask, for an ink and for a glaze
_CLOSE_UP_PASSES, _BROADEST_TOUCH = 4, 2.4  # the second in times the finest brush
_CLOSE_UP_SPACING = 0.6  # of the whole picture's, at most
# And at least, for a likeness and for a style, in which much finer marks would look like another hand's.
_FINEST_SPACING = 0.1, 0.28
_MOST_HASTE = 2
_FOR_A_LIKENESS = 80  # the strokes that a face claims, however few the painting has


class Part(NamedTuple):
    """The whole picture, or a close-up."""

    scene: Scene
    medium: Medium
    strokes: int


def brushwork(painter: Painter, scene: Scene, attention: Attention, studio: Studio) -> list[Tensor]:
    """The underpainting and every other pass, each `[1, N, Stroke.COLUMNS]` and not yet `finished`."""
    medium = painter.medium
    first = underpainting(medium, scene, painter.generator)
    passes, planned, done = [first], parts(medium, scene, attention, first.shape[1]), 0
    for part, own, count in planned:
        # One close-up is refined for as long as the whole picture. Several each get less.
        haste = 1 if part.window is None else min(len(planned) - 1, _MOST_HASTE)
        here = studio.part(done / medium.strokes, (done + count) / medium.strokes)
        # A free artist's decoder can read a face that no person would know, so a close-up is judged without it.
        decoder = None if part.window and medium.freedom else painter.decoder
        hand = replace(painter, decoder=decoder, medium=own, haste=haste)
        passes += _passes(hand, part, planned[0].scene, passes, count, here)
        done += count
    return passes


def parts(medium: Medium, scene: Scene, attention: Attention, underpainted: int) -> list[Part]:
    """How the strokes that the underpainting leaves are shared out: the whole picture's first, then each close-up's."""
    strokes = medium.strokes - underpainted
    chosen = _shared_out(attention.close_ups, strokes, scene, medium)
    close_ups = [
        Part(_around(scene, medium, each, count), _from_close_by(medium, each, count), count) for each, count in chosen
    ]
    rest = strokes - sum(count for _, count in chosen)
    if chosen and (tones.shows_ground(medium) or tones.only_adds(medium)):
        places = torch.stack([resize(each.focus, size_of(chosen[0][0].focus)) for each, _ in chosen]).amax(0)
        if tones.shows_ground(medium):
            area = max(scene.spacing**2 * strokes - sum(each.area for each, _ in chosen), scene.spacing**2 * rest)
            scene = replace(scene, vacancy=-edges.clearance(places), spacing=math.sqrt(area / rest))
            medium = medium.but(strokes=rest)
        else:
            scene = replace(scene, reserved=places)
    return [Part(scene, medium, rest), *close_ups]


def finished(strokes: Tensor, medium: Medium, scene: Scene, attention: Attention) -> Tensor:
    """Fitted strokes as they go into an artwork."""
    for touch in (with_impasto, with_broken_colour):
        strokes = touch(strokes, medium, scene, attention.skin)
    return printed(constraints.snapped(strokes, medium), medium)


def _shared_out(close_ups: Sequence[CloseUp], strokes: int, scene: Scene, medium: Medium) -> list[tuple[CloseUp, int]]:
    """The close-ups that are worth painting, each with its number of strokes."""
    painted = scene.spacing * math.sqrt(strokes)  # the side of a square with the painted area
    shares = [min(_LEAST_FOR_ONE + _SHARE_A_SIDE * math.sqrt(each.area) / painted, _MOST_FOR_ONE) for each in close_ups]
    wanted = [
        each.weight * max(strokes * share, _FOR_A_LIKENESS) for each, share in zip(close_ups, shares, strict=True)
    ]
    finest = _FINEST_SPACING[medium.goal == "style"] * scene.spacing
    wanted = [min(count, each.area / finest**2) for each, count in zip(close_ups, wanted, strict=True)]
    counts = [int(count * min(1, _MOST_FOR_ALL * strokes / sum(wanted))) for count in wanted]
    return [
        (each, count)
        for each, count in zip(close_ups, counts, strict=True)
        if count >= max(LEAST_STROKES, tones.shows_ground(medium) * each.area / scene.spacing**2)
    ]


def _from_close_by(medium: Medium, close_up: CloseUp, count: int) -> Medium:
    if close_up.touches:
        return medium.but(strokes=count, passes=2, broadest=min(_BROADEST_TOUCH * medium.finest, medium.broadest))
    return medium.but(strokes=count, passes=min(medium.passes, _CLOSE_UP_PASSES))


def _around(scene: Scene, medium: Medium, close_up: CloseUp, count: int) -> Scene:
    spacing, subject = math.sqrt(close_up.area / count), scene.subject
    if not tones.shows_ground(medium):  # where the place is bare, the strokes must fill it
        spacing = min(spacing, _CLOSE_UP_SPACING * scene.spacing)
    # A medium that can't restate a light or a dark draws both more boldly.
    if tones.only_adds(medium) and not medium.clarity:
        subject = accented(subject, close_up, _ACCENT[medium.compositor])
    return replace(
        scene,
        subject=subject,
        window=close_up.window,
        focus=close_up.focus,
        importance=close_up.importance,
        spacing=spacing,
    )


def _passes(
    painter: Painter, scene: Scene, whole: Scene, earlier: list[Tensor], count: int, studio: Studio
) -> list[Tensor]:
    """Lay and refine `count` strokes. For likeness each pass is refined before the next is laid over it."""
    medium, done = painter.medium, list(earlier)
    planned = plan(medium, count, scene.spacing)
    stages = [[this] for this in planned] if medium.goal == "likeness" else [planned]

    def preview(on_top: Sequence[Tensor]) -> Tensor:
        return replace(whole, capacity=None).canvas([*done, *on_top], medium, whole.view(1 / _PREVIEW_SIDE))

    for number, stage in enumerate(stages):
        here, laid = studio.part(number / len(stages), (number + 1) / len(stages)), []
        strokes: list[Tensor] = []
        for this in stage:
            with torch.no_grad():
                laid.append(lay_pass(painter.network, medium, scene, [*done, *strokes], this, painter.generator))
            strokes.append(laid[-1].strokes)
            here.report(0 if painter.steps else len(laid) / len(stage), functools.partial(preview, strokes))
        done += refined(painter, Stage(scene, done, laid, stage[-1], preview), here) if painter.steps else strokes
    return done[len(earlier) :]
