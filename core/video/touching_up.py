"""A few steps of refinement at each key, which mend what the motion has damaged and leave the rest alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import blur
from ..optim.schedules import hold_then_fall
from ..painting.constraints import PerNumber
from ..painting.goals import LIKENESS_LEASH, STYLE_LEASH, Painter, Refinement, Stage
from ..painting.refine import Pace
from ..painting.scene import Scene, as_fitted
from ..painting.schedule import Pass
from ..painting.technique import Laid
from ..painting.tones import only_adds
from ..render.capacity import capacity_for
from ..runtime.studio import Studio
from .sections import Section
from .tracks import UNDERPAINTING, Tracks, fading

# Steps at a key with no damage, and in one that is all damage.
STEPS = {"instant": (0, 0), "quick": (3, 12), "fine": (8, 50)}
_DILIGENCE = {"style": 1, "likeness": 1, "fidelity": 6}  # times those steps
# The need of a stroke that merely moves, so that the flow's errors don't add up. A style isn't refitted to pixels.
_ROUTINE = {"style": 0.0, "likeness": 0.03, "fidelity": 0.2}
_YOUNG = 0.6  # the need of a stroke that was just laid
_NEARER = 0.55  # a close-up is seen from this share of the distance, or its features would blur into their tones
_COARSER = 2  # times larger pixels serve for a broad wash
_BETAS = 0.5, 0.9  # Adam's, with a short memory for so few steps
_SPACING, _LEAST_SIDE = 5.5, 256  # px between strokes as they are refined, and of the picture
# In `Canvas.units`, for a stroke in the greatest need.
_STEP = PerNumber(
    place=0.2, angle=0.12, length=0.25, width=0.1, bend=0.1, wave=0.05, swell=0.05,
    colour=0.035, opacity=0.04, fade=0.03, softness=0.05,
)  # fmt: skip
_LEASH = {
    "style": STYLE_LEASH,
    "likeness": LIKENESS_LEASH._replace(colour=1),  # since the light on a thing may change entirely
    "fidelity": PerNumber(*[100] * len(_STEP)),
}


def _pixel(scene: Scene) -> float:
    return min(scene.spacing / _SPACING, 1 / _LEAST_SIDE)


def plain(medium: Medium) -> Medium:
    """The paint as a likeness is fitted in it, whatever its goal, since its surface is slow to draw."""
    return as_fitted(medium.but(goal="likeness")).but(goal=medium.goal)


def error(tracks: Tracks, medium: Medium, scene: Scene) -> Tensor:
    """`[1, 1, H, W]`: the root mean square error near each place, from a step back."""
    view = scene.view(_pixel(scene))
    with torch.no_grad():
        picture = scene.canvas(tracks.passes(tracks.strokes * fading(tracks.presence, medium)), plain(medium), view)
    miss = blur(picture - scene.target(medium, view), medium.distance * scene.spacing * view.scale)
    if scene.mask is not None and scene.clearance is None:
        miss = miss * view.fitted(scene.mask)
    return blur(miss.square().mean(1, keepdim=True), 0.5 * scene.spacing * view.scale).clamp(min=0).sqrt()


def touch_up(
    tracks: Tracks, painter: Painter, planned: Sequence[Section], damage: Tensor, activity: Tensor, studio: Studio
) -> None:
    """Refine the whole picture, and then each close-up from close by."""
    (whole, *close_ups), (least, most) = planned, STEPS[painter.settings.effort]
    scene = replace(whole.scene, reserved=None, vacancy=None)  # the close-ups are there already
    routine, diligence = _ROUTINE[painter.medium.goal], _DILIGENCE[painter.medium.goal]
    need = (routine * tracks.at(activity, scene) + tracks.at(damage, scene) + _YOUNG * tracks.youth).clamp(max=1)
    steps, done = round(diligence * (least + (most - least) * float(damage.mean()) ** 0.5)), UNDERPAINTING - 1
    if not least:
        return
    present = tracks.presence > 0

    def refine(chosen: Tensor, under: Tensor, scene: Scene, level: float, steps: int) -> None:
        rows = (chosen & present).nonzero()[:, 0]
        if need[rows].any():
            job = _Job(tracks[rows], tracks[under & present], scene, level, need[rows], steps)
            refined = _refined(job, painter, studio)
            tracks.strayed[rows] += refined - job.strokes.strokes
            tracks.strokes[rows] = refined

    if painter.medium.compositor == "glaze":
        # Fitted with the rest, a broad wash would let small strokes patch its holes, each with a rim of its own.
        for coat, this in whole.passes:
            if whole.is_broad(this):
                refine(tracks.coat == coat, tracks.coat < coat, whole.scene, this.level, steps)
                done = coat
    chosen = tracks.coat > done
    if only_adds(painter.medium):  # where order doesn't matter, so the close-ups can count as lying underneath
        chosen &= tracks.coat <= whole.passes[-1][0]
    refine(chosen, ~chosen, scene, 1.0, steps)
    for close_up in close_ups:
        chosen = close_up.holds(tracks)
        refine(chosen, ~chosen, close_up.scene, 1.0, least)


class _Job(NamedTuple):
    strokes: Tracks
    under: Tracks
    scene: Scene
    level: float  # of its last pass
    need: Tensor  # of each stroke, from 0 to 1, which scales its steps
    steps: int


def _refined(job: _Job, painter: Painter, studio: Studio) -> Tensor:
    medium, (top, under, scene, level, need, steps) = painter.medium, job
    laid = [
        Laid(strokes, brush, brush.new_zeros(1, 1))
        for strokes, brush in zip(top.passes(top.strokes), top.passes(top.brush), strict=True)
    ]
    earlier = under.passes(under.strokes * fading(under.presence, medium))
    stage = Stage(
        replace(scene, capacity=capacity_for(studio)), earlier, laid, Pass(0, 0, level), lambda _: scene.subject
    )
    seen = plain(medium).but(distance=medium.distance * (1 if scene.focus is None else _NEARER))
    work = Refinement(painter, stage, _pixel(scene) * (_COARSER if level < 1 else 1), seen)

    # A palette's colours, and which priced strokes are left out, could only change with a jump.
    step = _STEP._replace(colour=_STEP.colour * (not medium.colours), opacity=_STEP.opacity * (not medium.priced))
    rate = work.amounts(step, work.strokes) * need[:, None] * medium.resemblance
    home, slack = work.strokes - top.strayed, work.amounts(_LEASH[medium.goal], work.strokes)
    # A stroke that the motion has taken past a limit is not pulled back, which would show. It wears out instead.
    low = work.limits[0].maximum(home - slack).minimum(work.strokes)
    high = work.limits[1].minimum(home + slack).maximum(work.strokes)

    faded = fading(top.presence, medium)[None]
    work.strokes = work.strokes * faded
    pace = Pace(steps, rate * faded, _BETAS, hold_then_fall(0.3), sharpens=False)
    return (work.run((low * faded, high * faded), work.likeness(level), pace, studio) / faded)[0]
