"""Refining: the loop moves an artist's strokes, within the medium's limits."""

import functools
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import resize
from ..objectives.dirdist import direction_field, log_dirdist
from ..objectives.pixels import squared_error
from ..optim.loop import Problem, after, hold_then_fall, optimize
from ..optim.optimisers import Adam
from ..render.capacity import capacity_for
from ..render.paintings import draw_painting
from ..render.strokes import EDGE
from ..render.view import View
from ..runtime.devices import constant
from ..runtime.memory import in_smaller_pieces
from ..runtime.studio import Studio
from . import constraints
from .constraints import Pass
from .loss import SIGMA, PaperLoss
from .networks import ArtistNetwork, Decoder
from .technique import Laid, Scene, lay_pass

_FIDELITY_SPACING = 16.2  # px between strokes: 512² for 1,000
# By column, in `_units`: how far refining a style may go in all, and a step towards fidelity.
_LEASH = (1.2, 1.2, 0.8, 1.2, 0.4, 0.6, 0.3, 0.3, 0.3, 0.06, 0.06, 0.06, 0.2, 0.2, 0.2, 0, 0, 0)
_STEP = (0.16, 0.16, 0.16, 0.25, 0.1, 0.16, 0.16, 0.08, 0.08, 0.012, 0.012, 0.012, 0.04, 0.08, 0.08, 0, 0, 0)
_PALETTE_LEASH = 4  # times the colour's leash, so that a stroke can reach the next colour
_MOVE_EVERY, _MOVE_SHARE, _MOVE_UNTIL = 20, 0.06, 0.7  # steps; of the strokes; of the run


@dataclass(frozen=True)
class Refinement:
    medium: Medium
    scene: Scene
    network: ArtistNetwork | None
    decoder: Decoder | None
    last_pass: Pass
    steps: int
    realism: float
    dirdist: float


def refine(laid: Laid, how: Refinement, generator: torch.Generator, studio: Studio) -> Tensor:
    """The strokes of one painting, `[1, N, Stroke.COLUMNS]`, improved towards the medium's goal."""
    how = replace(how, scene=replace(how.scene, capacity=capacity_for(studio)))
    if how.medium.goal == "fidelity":
        return _for_fidelity(laid, how, generator, studio)
    size = how.scene.size(how.scene.spacing / Decoder.SPACING)
    studio.make_room(1000 * size[0] * size[1])
    return in_smaller_pieces(lambda rows: _for_style(laid, how, rows, studio), size[0], least=64)


class _Canvas:
    """The scene at the resolution of a refinement."""

    def __init__(self, how: Refinement, pixels_apart: float) -> None:
        scene, self._medium, self._dirdist = how.scene, how.medium, how.dirdist
        size = scene.size(scene.spacing / pixels_apart)
        self.view, self.subject = View.whole(size, scene.capacity), resize(scene.subject, size).contiguous()
        self.target = constraints.in_key(self.subject, how.medium)
        self.weight = None if scene.focus is None else 1 + 4 * resize(scene.focus, size)
        self._under = scene.under_at(size).expand_as(self.subject).contiguous()
        self._mask = None if scene.mask is None else resize(scene.mask, size)
        self._field = direction_field(self.subject, SIGMA) if how.dirdist else None

    def paint(self, strokes: Tensor, backward_edge: Tensor | float = EDGE) -> Tensor:
        """Outside the mask it shows the target, which no stroke can improve on."""
        medium = self._medium
        picture = draw_painting(
            [constraints.on_palette(strokes, medium)], medium, self._under, self.view, backward_edge
        )
        return picture if self._mask is None else torch.lerp(self.target, picture, self._mask)

    def with_dirdist(self, loss: Tensor, picture: Tensor) -> Tensor:
        if self._field is None:
            return loss
        return loss + self._dirdist * log_dirdist(self._field, picture, SIGMA).mean()

    def units(self, strokes: Tensor) -> Tensor:
        """For each number, a change that moves the stroke's edge by a like amount: about its half-width."""
        pixels = (strokes[..., Stroke.WIDTH] * self.view.scale).clamp(min=1)
        shift = 3 * (pixels / 3) ** 0.7 / self.view.scale  # broad strokes are many pixels, and need less
        turn, one = (shift / strokes[..., Stroke.LENGTH]).clamp(max=1), torch.ones_like(shift)
        return torch.stack([shift, shift, turn, shift, shift, turn, turn, *[one] * (Stroke.COLUMNS - Stroke.WEDGE)], -1)


def _for_style(laid: Laid, how: Refinement, rows: int, studio: Studio) -> Tensor:
    """Follow the paper's loss, but only a short way from the artist's own strokes."""
    strokes, canvas = laid.strokes, _Canvas(how, Decoder.SPACING)
    judge = PaperLoss(canvas.subject, how.medium, how.realism, canvas.weight)
    decoder = None if how.decoder is None else functools.partial(how.decoder, medium=how.medium, rows=rows)

    def loss(values: Tensor, _: Tensor) -> Tensor:
        picture = canvas.paint(values, 2 * EDGE)
        return canvas.with_dirdist(judge(picture, decoder).loss, picture)

    leash = canvas.units(strokes) * constant(_LEASH, strokes.device)
    if how.medium.colours:
        leash[..., Stroke.COLOUR] *= _PALETTE_LEASH
    low, high = constraints.bounds(how.medium, laid.brush)
    adam = Adam(strokes, leash * 0.12, (low.maximum(strokes - leash), high.minimum(strokes + leash)), (0.8, 0.95))
    return optimize(
        Problem(adam, loss, after(how.steps), preview=lambda: canvas.paint(adam.values), capacity=how.scene.capacity),
        studio,
    )


def _for_fidelity(laid: Laid, how: Refinement, generator: torch.Generator, studio: Studio) -> Tensor:
    """Lower the squared error, and now and then move the least useful strokes to where it is greatest."""
    canvas, step = _Canvas(how, _FIDELITY_SPACING), constant(_STEP, studio.device)

    def loss(values: Tensor, fraction: Tensor) -> Tensor:
        picture = canvas.paint(values, EDGE * (2 - fraction))
        return canvas.with_dirdist((squared_error(picture, canvas.target, canvas.weight) + 1e-6).log() / 2, picture)

    rate, (low, high) = canvas.units(laid.strokes) * step, constraints.bounds(how.medium, laid.brush)
    adam = Adam(laid.strokes, rate, (low, high), (0.88, 0.95))
    moved = Pass(max(1, round(_MOVE_SHARE * laid.brush.shape[1])), how.last_pass.width, 1.0)

    def move_the_idle(done: int) -> None:
        if done % _MOVE_EVERY or done > _MOVE_UNTIL * how.steps:
            return
        kept = _usefulness(adam.values, canvas, generator).argsort()[moved.count :].sort().values
        with torch.no_grad():
            new = lay_pass(how.network, how.medium, how.scene, adam.values[:, kept], moved, generator)
        still = torch.zeros_like(new.strokes)
        usual = adam.variance[:, -how.last_pass.count :].mean(1, keepdim=True) + still
        rows = (new.strokes, *constraints.bounds(how.medium, new.brush), still, usual)
        for table, on_top in zip((adam.values, low, high, adam.mean, adam.variance), rows, strict=True):
            table.copy_(torch.cat([table[:, kept], on_top], 1))
        rate.copy_(canvas.units(adam.values) * step)

    problem = Problem(
        adam,
        loss,
        after(how.steps),
        hold_then_fall(0.5),
        lambda: canvas.paint(adam.values),
        move_the_idle,
        capacity=how.scene.capacity,
    )
    return optimize(problem, studio)


def _usefulness(strokes: Tensor, canvas: _Canvas, generator: torch.Generator) -> Tensor:
    """`[N]`: about how much the squared error would grow without each stroke.

    That is the squared length of the picture's derivative by its opacity, estimated with random probes.
    """
    values = strokes.detach().requires_grad_()
    picture, total = canvas.paint(values), torch.zeros_like(strokes[0, :, 0])
    for _ in range(4):
        probe = torch.rand(picture.shape, generator=generator, device=picture.device).sub_(0.5)
        if canvas.weight is not None:
            probe *= canvas.weight.sqrt()
        (slopes,) = torch.autograd.grad((picture * probe).sum(), values, retain_graph=True)
        total += slopes[0, :, Stroke.OPACITY].square()
    return total * strokes[0, :, Stroke.OPACITY].square()
