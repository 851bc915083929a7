"""Makes strokes of traced paths: the classic technique's choices, and the network's adjustments to them."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.sampling import read
from ..runtime.devices import constant
from . import brush
from .constraints import PerNumber
from .networks import GLANCE

_NEARNESS = (0.04, 0.1, 0.2, 0.32, 0.2, 0.1, 0.04)  # how much each point of a path counts towards its colour
_USUAL_OPACITY = 0.8  # of the way from the thinnest paint to the thickest
_USUAL_SOFTNESS = {"over": 0.3, "glaze": 1.0}  # of the most; a wash's strokes need it all, to run together
_FOR_NEIGHBOURS = 0.6  # where colours mix in the eye, a stroke also makes up for the paint around it
_LIGHTEST_PRESSURE, _PRESSURE_BY_ERROR = 0.4, 2.0  # with one colour, pressure is the only way to vary tone
_BROKEN_RANGE, _BROKEN_HUE = 0.2, 0.7  # of a channel; and how much of that is apart from tone
_GLANCE_ALONG, _GLANCE_ASIDE = 1.8, 3.0  # half-lengths and half-widths that the hand sees each way
_GLANCE_GAIN = 5.0  # brings differences of colour to about 1
_LEAST_HUE_FREEDOM = 0.1  # with more, and a sharp eye, the network flecks edges with colour as a code for the decoder


def classic_strokes(medium: Medium, path: Tensor, width: Tensor, along: Tensor, uniform: Tensor) -> Tensor:
    """Strokes on their paths, in the colour that takes the canvas under them to the subject's.

    `along` is the subject and the canvas at each point of each path, and `uniform` two random numbers a stroke.
    """
    angle, length, bend, wave = brush.fit_curve(path)
    subject, canvas = (along * constant(_NEARNESS, path.device)[:, None]).sum(2).split(3, -1)
    opacity = medium.min_opacity + _USUAL_OPACITY * (medium.max_opacity - medium.min_opacity)
    if medium.compositor == "glaze":
        colour = ((subject + 0.01) / (canvas + 0.01)).clamp(max=1) ** (1 / opacity)
    else:
        colour = canvas + (subject - canvas) * (1 / opacity + _FOR_NEIGHBOURS * min(medium.distance, 1))
    if len(medium.colours) == 1:
        width = width * (_LIGHTEST_PRESSURE + _PRESSURE_BY_ERROR * (subject - canvas).abs().mean(-1))
    zero = torch.zeros_like(angle)
    wedge = medium.swell * (uniform[..., 0] - 0.5) * medium.taper
    shape = [angle, length, width, bend, wave, wedge, zero - medium.taper]
    softness = zero + _USUAL_SOFTNESS[medium.compositor] * medium.softness
    rest = [zero + opacity, zero, zero, uniform[..., 1], softness, zero]
    return torch.cat([path[:, :, brush.TRACE_STEPS], torch.stack(shape, -1), colour, torch.stack(rest, -1)], -1)


def broken_colour(medium: Medium, uniform: Tensor) -> Tensor:
    """A change to each stroke, from three random numbers."""
    shift = (uniform - 0.5) * (_BROKEN_RANGE * medium.broken_colour)
    shift = _BROKEN_HUE * shift + shift.mean(-1, keepdim=True)
    return F.pad(shift, (Stroke.RED, Stroke.COLUMNS - Stroke.BLUE - 1))


def glance(strokes: Tensor, width: Tensor, pictures: Tensor, extent: tuple[float, float]) -> Tensor:
    """The subject and the canvas around each stroke, in the stroke's own frame, and the stroke itself."""
    x, y, angle, length, _, bend = strokes[..., : Stroke.WAVE, None, None].unbind(2)
    t = torch.linspace(-_GLANCE_ALONG, _GLANCE_ALONG, GLANCE[0], device=x.device)[:, None]
    aside = torch.linspace(-_GLANCE_ASIDE, _GLANCE_ASIDE, GLANCE[1], device=x.device) * width[..., None, None]
    along, aside = t * length, aside + bend.clamp(-0.5, 0.5) * length * t * t.clamp(-1, 1)
    cos, sin = angle.cos(), angle.sin()
    points = torch.stack([x + along * cos - aside * sin, y + along * sin + aside * cos], -1).flatten(2, 3)
    subject, canvas = read(pictures, points, extent).split(3, -1)
    middle = subject[:, :, subject.shape[2] // 2, None]
    around = [_GLANCE_GAIN * (subject - other).flatten(2) for other in (middle, canvas)]
    colours = [strokes[..., Stroke.COLOUR] - middle[:, :, 0], 2 * middle[:, :, 0] - 1]
    return torch.cat([*around, *colours, strokes[..., Stroke.BEND : Stroke.WEDGE]], -1)


def adjusted(strokes: Tensor, width: Tensor, change: Tensor, medium: Medium, trust: float, free: float) -> Tensor:
    """The strokes changed as the network asks. `trust` scales their moves, and `free` their turns."""
    stretch, press = math.log(medium.longest / medium.shortest) / 2 + 0.2, math.log(medium.pressure) + 0.2
    bold = 1 + medium.freedom
    most = PerNumber(
        place=1, angle=0.8 * bold * free, length=stretch, width=press, bend=0.5 * free, wave=0.3 * free, swell=0.9,
        colour=0.5 * bold, opacity=0.6 * bold, fade=medium.fade, softness=0,
    )  # fmt: skip
    change = F.pad(change.tanh(), (0, Stroke.COLUMNS - change.shape[-1])) * most.columns(change.device)
    angle, length = strokes[..., Stroke.ANGLE], strokes[..., Stroke.LENGTH]
    along, aside = change[..., Stroke.X] * round(trust, 2) * length, change[..., Stroke.Y] * round(2 * trust, 2) * width
    cos, sin = angle.cos(), angle.sin()
    moves = torch.stack([along * cos - aside * sin, along * sin + aside * cos, change[..., Stroke.ANGLE]], -1)
    grown = strokes[..., Stroke.LENGTH : Stroke.BEND] * change[..., Stroke.LENGTH : Stroke.BEND].expm1()
    tint = change[..., Stroke.COLOUR]
    if medium.goal != "fidelity" and not medium.colours:
        tint = torch.lerp(tint.mean(-1, keepdim=True), tint, max(medium.freedom, _LEAST_HUE_FREEDOM))
    rest = [change[..., Stroke.BEND : Stroke.RED], tint, change[..., Stroke.OPACITY :]]
    return strokes + torch.cat([moves, grown, *rest], -1)


class Within(torch.autograd.Function):
    """Holds strokes within bounds. Past a limit, only the gradient that leads back inside is kept."""

    @staticmethod
    def forward(ctx: Any, strokes: Tensor, low: Tensor, high: Tensor) -> Tensor:
        held = strokes.clamp(low, high)
        ctx.save_for_backward(strokes - held)
        return held

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (excess,) = ctx.saved_tensors
        return gradient * (excess * gradient >= 0), None, None
