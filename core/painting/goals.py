"""What refinement follows for each goal that a medium can have, and how far it may take the strokes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import blur, luma
from ..objectives.dirdist import direction_field, log_dirdist
from ..objectives.pixels import squared_error
from ..optim.optimisers import Adam
from ..optim.schedules import hold_then_fall
from ..render.capacity import capacity_for
from ..runtime.memory import in_smaller_pieces
from ..runtime.studio import Studio
from . import constraints
from .constraints import Bounds, PerNumber
from .loss import SIGMA, PaperLoss
from .networks import ArtistNetwork, Decoder
from .refine import Canvas, Objective, Pace, refine
from .relocation import relocate
from .scene import Scene, as_fitted
from .schedule import Pass
from .settings import PaintSettings
from .subject import both
from .technique import Laid, lay_pass
from .tones import up_to_wash

# Steps of refinement. Likeness takes its steps for every pass. A style's each run the decoder, so they are given for
# a view of the usual size, and a smaller view gets more of them.
STEPS = {
    "style": {"instant": 0, "quick": 8, "fine": 60},
    "fidelity": {"instant": 0, "quick": 100, "fine": 800},
    "likeness": {"instant": 0, "quick": 16, "fine": 80},
}
_USUAL_PIXELS, _MOST_STEPS = 640**2, 8  # the second in times the usual
_FEWEST_QUICK_STEPS = 0.5  # times the usual, for a larger view
_GLAZE_COST = 1.6  # of a pixel, since each pass is drawn as a wash of its own
# In `Canvas.units`: how far refining may take a stroke from where the artist put it.
STYLE_LEASH = PerNumber(
    place=1.2, angle=0.8, length=1.2, width=0.4, bend=0.6, wave=0.3, swell=0.3,
    colour=0.06, opacity=0.2, fade=0.2, softness=0.3,
)  # fmt: skip
LIKENESS_LEASH = PerNumber(
    place=1.6, angle=0.7, length=2.2, width=0.7, bend=0.7, wave=0.3, swell=0.5,
    colour=0.12, opacity=0.3, fade=0.5, softness=1.0,
)  # fmt: skip
_LEASHES_IN_A_RUN, _LEAST_STEP, _LONGEST_STEP = (
    3.0,
    0.12,
    0.2,
)  # a step's size, as a share of the leash, follows from these
_PALETTE_LEASH = 4  # times the colour's leash, so that a stroke can reach the next colour
_FIDELITY_STEP = PerNumber(
    place=0.16, angle=0.16, length=0.25, width=0.1, bend=0.16, wave=0.16, swell=0.08,
    colour=0.012, opacity=0.04, fade=0.08, softness=0.08,
)  # fmt: skip
_FIDELITY_SPACING = 16.2  # px between strokes: 512² for 1,000
_LIKENESS_BRUSH, _LIKENESS_SPACING = 3.0, 10.0  # px: a pass is seen with its brush this wide, but no closer than that
_MOVE_EVERY, _MOVE_SHARE, _MOVE_UNTIL = 20, 0.06, 0.7  # steps; of the strokes; of the run
_IMPORTANCE_WEIGHT = 4.0  # that the most important pixels gain
_UNFOCUSED_WEIGHT = 0.3  # of the pixels around a close-up, which keep its strokes from straying
_VACANT_WEIGHT = 0.05  # of a close-up's place, while the rest is painted
_DARK_ADAPTATION = 0.25
_HUE_WEIGHT = 1.5  # beside tone; a stroke of the wrong hue reads as a fleck
_TOO_DARK = 7.0  # the weight that the first wash adds to being too dark, which no later one can mend


@dataclass(frozen=True)
class Painter:
    """Who paints, and how."""

    network: ArtistNetwork | None
    decoder: Decoder | None
    medium: Medium
    settings: PaintSettings
    generator: torch.Generator
    haste: float = 1.0  # how many times less work than usual goes into refining a style

    @property
    def steps(self) -> int:
        return STEPS[self.medium.goal][self.settings.effort]


@dataclass(frozen=True)
class Stage:
    """Passes that are refined together, over those before them."""

    scene: Scene
    earlier: Sequence[Tensor]
    laid: Sequence[Laid]
    last: Pass
    preview: Callable[[Sequence[Tensor]], Tensor]  # of the whole painting, with these passes on top


def refined(painter: Painter, stage: Stage, studio: Studio) -> Sequence[Tensor]:
    """The stage's passes, improved towards the medium's goal."""
    goal = {"style": _for_style, "fidelity": _for_fidelity, "likeness": _for_likeness}[painter.medium.goal]
    stage = replace(stage, scene=replace(stage.scene, capacity=capacity_for(studio)))
    return goal(painter, stage, studio).split([each.brush.shape[1] for each in stage.laid], 1)


class Refinement:
    """A stage at one resolution."""

    def __init__(self, painter: Painter, stage: Stage, pixel: float, medium: Medium) -> None:
        scene, view = stage.scene, stage.scene.view(pixel)
        self._stage, self._dirdist = stage, painter.settings.dirdist
        self.strokes = torch.cat([each.strokes for each in stage.laid], 1)
        self.limits = constraints.bounds(medium, torch.cat([each.brush for each in stage.laid], 1))
        subject = view.fitted(scene.subject).contiguous()
        self.subject, self.target = scene.within_mask(subject, medium, view), scene.target(medium, view, subject)
        with torch.no_grad():
            under = scene.canvas(stage.earlier, medium, view).contiguous()
        self.weight = None if scene.importance is None else 1 + _IMPORTANCE_WEIGHT * view.fitted(scene.importance)
        if scene.focus is not None:
            self.weight = both(self.weight, _UNFOCUSED_WEIGHT + view.fitted(scene.focus))
        self.weight = both(self.weight, scene.judged(medium, view))
        if (occupied := scene.occupied()) is not None:
            self.weight = both(self.weight, _VACANT_WEIGHT + view.fitted(occupied))
        stencil = None
        if scene.mask is not None and scene.clearance is None:
            stencil = view.fitted(scene.mask), self.target  # outside it shows the target, which no stroke can improve
        self.canvas = Canvas(view, medium, under, [each.brush.shape[1] for each in stage.laid], stencil)
        self._field = direction_field(self.subject, SIGMA) if self._dirdist else None

    def amounts(self, amounts: PerNumber, strokes: Tensor) -> Tensor:
        """In the strokes' own units. The user's directions hold as strictly as they were given."""
        free = 1 - self._stage.scene.guidance
        turn = 0 if self.canvas.medium.angles else free
        held = amounts._replace(angle=amounts.angle * turn, bend=amounts.bend * free, wave=amounts.wave * free)
        return self.canvas.units(strokes) * held.columns(strokes.device)

    def leashed(self, amounts: PerNumber, steps: int) -> tuple[Bounds, Tensor]:
        """Bounds that keep the strokes near where they are, and a step size to suit."""
        leash, (low, high) = self.amounts(amounts, self.strokes), self.limits
        step = min(max(_LEASHES_IN_A_RUN / steps, _LEAST_STEP), _LONGEST_STEP) / (1 + self.canvas.medium.freedom)
        # Between inks that are far apart, or laying a stroke and not, the gradient only flips back and forth.
        if self.canvas.medium.colours:
            leash[..., Stroke.COLOUR] *= _PALETTE_LEASH * (1 - self.canvas.medium.freedom)
        if self.canvas.medium.priced:
            leash[..., Stroke.OPACITY] = 0
        return (low.maximum(self.strokes - leash), high.minimum(self.strokes + leash)), leash * step

    def likeness(self, level: float) -> Objective:
        """The error from a step back. In a glaze, a pass at this level aims only at its own share of the tone."""
        medium, spacing = self.canvas.medium, self._stage.scene.spacing
        mixing = medium.distance * spacing * self.canvas.view.scale
        too_dark = _TOO_DARK * (1 - level) * (medium.compositor == "glaze")
        target = self.target
        if medium.compositor == "glaze":
            target = up_to_wash(target, self.canvas.under, level)
        # The eye sees a small error sooner in a dark passage, such as dark skin, than in a light one.
        weight = (1.0 if self.weight is None else self.weight) / (luma(blur(target, 3.0)) + _DARK_ADAPTATION)

        def objective(picture: Tensor) -> Tensor:
            miss = blur(picture - target, mixing)
            tone = luma(miss)
            error = tone.square() + _HUE_WEIGHT * (miss - tone).square().mean(1, keepdim=True)
            if too_dark:
                error = error + too_dark * tone.clamp(max=0).square()
            return ((error * weight).mean() + 1e-6).log() / 2

        return objective

    def run(self, bounds: Bounds, objective: Objective, pace: Pace, studio: Studio) -> Tensor:
        def with_dirdist(picture: Tensor) -> Tensor:
            loss = objective(picture)
            return (
                loss if self._field is None else loss + self._dirdist * log_dirdist(self._field, picture, SIGMA).mean()
            )

        def preview(strokes: Tensor) -> Tensor:
            return self._stage.preview(strokes.split(self.canvas.passes, 1))

        medium = self.canvas.medium
        price = functools.partial(constraints.price, limits=medium, spacing=self._stage.scene.spacing)
        return refine(
            self.strokes, bounds, with_dirdist, self.canvas, pace, studio, preview, price if medium.priced else None
        )


def _for_style(painter: Painter, stage: Stage, studio: Studio) -> Tensor:
    """Follow the paper's loss, but only a short way from the artist's own strokes."""
    medium = painter.medium
    work = Refinement(painter, stage, stage.scene.spacing / Decoder.SPACING, medium)
    judge = PaperLoss(work.subject, work.target, medium, painter.settings.realism, work.weight)
    leash = PerNumber(*(amount * (1 + medium.freedom) for amount in STYLE_LEASH))
    height, width = work.canvas.view.size
    fewest = _FEWEST_QUICK_STEPS if painter.settings.effort == "quick" else 1
    cost = height * width * (_GLAZE_COST if medium.compositor == "glaze" else 1)
    steps = round(painter.steps * min(max(_USUAL_PIXELS / cost, fewest) / painter.haste, _MOST_STEPS))
    bounds, rate = work.leashed(leash, steps)
    unaided = medium.freedom * medium.resemblance  # a free artist's decoder can read marks that mean little to a person

    def in_strips(rows: int) -> Tensor:
        decoder = painter.decoder and functools.partial(painter.decoder, medium=medium, rows=rows)
        pace = Pace(steps, rate, sharpens=False, generator=painter.generator)
        return work.run(bounds, lambda picture: judge(picture, decoder, painter.generator, unaided).loss, pace, studio)

    studio.make_room(Decoder.BYTES_PER_PIXEL * height * width)
    return in_smaller_pieces(in_strips, height, least=64)


def _for_fidelity(painter: Painter, stage: Stage, studio: Studio) -> Tensor:
    """Lower the squared error, and now and then move the least useful strokes to where it is greatest."""
    work = Refinement(painter, stage, stage.scene.spacing / _FIDELITY_SPACING, painter.medium)
    moved = Pass(max(1, round(_MOVE_SHARE * work.strokes.shape[1])), stage.last.width, 1.0)

    def lay(kept: Tensor) -> Laid:
        return lay_pass(painter.network, painter.medium, stage.scene, [*stage.earlier, kept], moved, painter.generator)

    def between(adam: Adam, done: int) -> None:
        if done % _MOVE_EVERY == 0 and done <= _MOVE_UNTIL * painter.steps:
            relocate(adam, moved.count, lay, stage.last.count, work.canvas, work.weight, painter.generator)
            pace.rate.copy_(work.amounts(_FIDELITY_STEP, adam.values))

    def objective(picture: Tensor) -> Tensor:
        return (squared_error(picture, work.target, work.weight) + 1e-6).log() / 2

    pace = Pace(
        painter.steps, work.amounts(_FIDELITY_STEP, work.strokes), (0.88, 0.95), hold_then_fall(0.5), True, between
    )
    return work.run(work.limits, objective, pace, studio)


def _for_likeness(painter: Painter, stage: Stage, studio: Studio) -> Tensor:
    """Bring one pass nearer to the subject, as seen at the scale of its brush. `realism` lengthens the leash."""
    medium, spacing = painter.medium, stage.scene.spacing
    work = Refinement(
        painter, stage, max(stage.last.width / _LIKENESS_BRUSH, spacing / _LIKENESS_SPACING), as_fitted(medium)
    )
    reach = (0.1 + 0.9 * painter.settings.realism) ** 0.5
    bounds, rate = work.leashed(PerNumber(*(amount * reach for amount in LIKENESS_LEASH)), painter.steps)
    pace = Pace(painter.steps, rate / max(reach, 1), schedule=hold_then_fall(0.4))  # longer steps would overshoot
    return work.run(bounds, work.likeness(stage.last.level), pace, studio)
