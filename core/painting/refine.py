"""Refining: the loop moves an artist's strokes, within the medium's limits."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..artwork import Stroke
from ..medium import Medium
from ..objectives.dirdist import direction_field, distance_to
from ..objectives.pixels import squared_error
from ..optimize import Adam, Problem, after, optimize
from ..pictures import resize
from ..render.finish import finish
from ..render.strokes import EDGE, draw_strokes
from ..render.view import View
from ..studio import Studio, constant, in_smaller_pieces
from . import rules
from .loss import SIGMA, PaperLoss
from .networks import ArtistNetwork, Decoder
from .rules import Pass
from .technique import Scene, lay_pass

_FIDELITY_SPACING = 16.2  # px between strokes: 512² for 1,000
T = dict(fade=0.08, pos=0.16, ang=0.16, length=0.25, width=0.1, bend=0.16, wedge=0.08, col=0.012, op=0.04, soft=3.0, b1=0.88, b2=0.95, every=20, share=0.06, until=0.7, hard=0.0, pw=0.7, hold=0.5, lw=1.0, loc=1, floor=0.0)


@dataclass(frozen=True)
class Refinement:
    medium: Medium
    scene: Scene
    network: ArtistNetwork | None
    decoder: Decoder | None
    steps: int
    realism: float
    dirdist: float


def refine(
    strokes: Tensor, brush: Tensor, last: Pass, how: Refinement, generator: torch.Generator, studio: Studio
) -> Tensor:
    """`strokes` is `[1, N, Stroke.COLUMNS]`, and `brush` the half-width that each was laid with."""
    if how.medium.goal == "fidelity":
        return _for_fidelity(strokes, brush, last, how, generator, studio)
    size = how.scene.size(how.scene.spacing / Decoder.SPACING)
    studio.make_room(600 * size[0] * size[1])
    return in_smaller_pieces(lambda rows: _for_style(strokes, brush, how, rows, studio), size[0], least=64)


class _Canvas:
    """The scene at the resolution of a refinement."""

    def __init__(self, how: Refinement, pixels_apart: float) -> None:
        scene, self._medium = how.scene, how.medium
        size = scene.size(scene.spacing / pixels_apart)
        self.view, self.subject, self._under = View.whole(size), resize(scene.subject, size), scene.under_at(size)
        self._under = self._under.expand_as(self.subject).contiguous()
        self._mask = None if scene.mask is None else resize(scene.mask, size)
        self.weight = None if scene.focus is None else 1 + 4 * resize(scene.focus, size)
        self._dirdist, self._field = how.dirdist, direction_field(self.subject, SIGMA) if how.dirdist else None

    def paint(self, strokes: Tensor, edge: Tensor | float = EDGE, soft: Tensor | float = EDGE) -> Tensor:
        painted = draw_strokes(rules.on_palette(strokes, self._medium), self._medium, self._under, self.view, edge, soft)
        picture = finish(painted, self._medium, self.view)
        return picture if self._mask is None else torch.lerp(self.subject, picture, self._mask)

    def with_dirdist(self, loss: Tensor, picture: Tensor) -> Tensor:
        if self._field is None:
            return loss
        return loss + self._dirdist * (distance_to(self._field, picture, SIGMA).mean() + 0.01).log()


def _units(strokes: Tensor, medium: Medium, pixel: float) -> Tensor:
    """For each number, the change that moves a stroke by a like amount: edges by about its half-width."""
    width = strokes[..., Stroke.WIDTH].clamp(min=pixel)
    width = (width / (3 * pixel)) ** T["pw"] * (3 * pixel)
    turn = (width / strokes[..., Stroke.LENGTH]).clamp(max=1)
    one = torch.ones_like(width)
    return torch.stack([width, width, turn, width, width, turn, turn, one, one, one, one, one, one, one, one, 0 * one], -1)


def _for_style(strokes: Tensor, brush: Tensor, how: Refinement, rows: int, studio: Studio) -> Tensor:
    """Follow the paper's loss, but only a short way from the artist's own strokes."""
    medium, canvas = how.medium, _Canvas(how, Decoder.SPACING)
    judge = PaperLoss(canvas.subject, medium, how.realism, canvas.weight)
    decoder = how.decoder and (lambda painting: how.decoder(painting, rows))

    def loss(values: Tensor, _: Tensor) -> Tensor:
        picture = canvas.paint(values, EDGE, 2 * EDGE)
        return canvas.with_dirdist(judge(picture, decoder).loss, picture)

    colour = 0.25 if medium.colours else 0.06
    reach = (1.2, 1.2, 0.8, 1.2, 0.4, 0.6, 0.3, 0.3, 0.3, colour, colour, colour, 0.2, 0.2, 0.2, 0)
    leash = _units(strokes, medium, 1 / canvas.view.scale) * constant(reach, strokes.device)
    low, high = rules.bounds(medium, brush)
    adam = Adam(strokes, leash * 0.12, (low.maximum(strokes - leash), high.minimum(strokes + leash)), (0.8, 0.95))
    return optimize(Problem(adam, loss, after(how.steps), preview=lambda: canvas.paint(adam.values)), studio)


def _for_fidelity(
    strokes: Tensor, brush: Tensor, last: Pass, how: Refinement, generator: torch.Generator, studio: Studio
) -> Tensor:
    """Lower the squared error, and now and then move the least useful strokes to where it is greatest."""
    medium, canvas = how.medium, _Canvas(how, _FIDELITY_SPACING)
    paces = (T["pos"], T["pos"], T["ang"], T["length"], T["width"], T["bend"], T["bend"], T["wedge"], T["wedge"], T["col"], T["col"], T["col"], T["op"], T["fade"], T["fade"], 0)

    target = rules.in_key(canvas.subject, medium)

    def rates(values: Tensor) -> Tensor:
        return _units(values, medium, 1 / canvas.view.scale) * constant(paces, values.device)

    def loss(values: Tensor, fraction: Tensor) -> Tensor:
        picture = canvas.paint(values, EDGE + T["hard"] * (1 - fraction / 0.8).clamp(min=0), EDGE + (T["soft"] - EDGE) * (1 - fraction))
        return canvas.with_dirdist((squared_error(picture, target, canvas.weight) + 1e-6).log() / 2, picture)

    rate, (low, high) = rates(strokes), rules.bounds(medium, brush)
    adam = Adam(strokes, rate, (low, high), (T["b1"], T["b2"]))

    def move_the_idle(done: int) -> None:
        if done % T["every"] or done > T["until"] * how.steps:
            return
        count = max(1, round(T["share"] * strokes.shape[1]))
        kept = _usefulness(adam.values, canvas, generator).topk(strokes.shape[1] - count).indices.sort().values
        this = Pass(count, last.width * T["lw"] * (1 + done // T["every"] % T["loc"]), 1.0)
        with torch.no_grad():
            laid = lay_pass(how.network, medium, how.scene, adam.values[:, kept], this, generator)
        still = torch.zeros_like(laid.strokes)
        usual = adam.variance[:, -last.count :].mean(1, keepdim=True) + still
        news = (laid.strokes, *rules.bounds(medium, laid.brush), still, usual)
        for table, new in zip((adam.values, low, high, adam.mean, adam.variance), news, strict=True):
            table.copy_(torch.cat([table[:, kept], new], 1))
        rate.copy_(rates(adam.values))

    def schedule(fraction: float) -> float:
        return min(1.0, (1.01 - fraction) / (1 - T["hold"]))

    problem = Problem(adam, loss, after(how.steps), schedule, lambda: canvas.paint(adam.values), move_the_idle)
    return optimize(problem, studio)


def _usefulness(strokes: Tensor, canvas: _Canvas, generator: torch.Generator) -> Tensor:
    """`[N]`: about how much the squared error would grow without each stroke.

    That is the squared length of the picture's derivative by its opacity, estimated with random probes.
    """
    values = strokes.detach().requires_grad_()
    picture, total = canvas.paint(values), torch.zeros_like(strokes[0, :, 0])
    for _ in range(5):
        probe = torch.rand(picture.shape, generator=generator, device=picture.device).sub_(0.5)
        if canvas.weight is not None:
            probe *= canvas.weight.sqrt()
        total += torch.autograd.grad(picture, values, probe, retain_graph=True)[0][0, :, Stroke.OPACITY].square()
    return total * strokes[0, :, Stroke.OPACITY].square()
