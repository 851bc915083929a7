"""The iterative artist: look at the subject and the canvas, lay one pass of strokes, and repeat.

With no network this is the paper's hard-coded baseline, the classic technique. A network adds a
residual to each of its choices.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import Size, blur, luma, per_channel, resize, size_of, with_long_side
from ..imaging.sampling import read, sample_starts
from ..render.capacity import PairCapacity
from ..render.strokes import draw_strokes
from ..render.view import View
from ..runtime.devices import constant
from ..runtime.settings import parse_colour
from . import brush, constraints
from .constraints import Pass
from .networks import ADJUSTMENTS, GLANCE, ArtistNetwork, Decoder

_BRUSH_PIXELS = 1.6  # each pass sees the scene at a scale where its brush has this half-width
_MOST_PIXELS = 2048**2


@dataclass(frozen=True)
class Scene:
    """What is being painted. All pictures are stretched over the same canvas, at any resolution."""

    subject: Tensor  # [B, 3, H, W]
    under: Tensor  # the canvas before the first stroke
    shape: Size  # only its proportions matter
    spacing: float  # see `Medium`
    focus: Tensor | None = None
    mask: Tensor | None = None
    capacity: PairCapacity | None = None  # of the loop that draws it

    @property
    def extent(self) -> tuple[float, float]:
        return self.shape[1] / max(self.shape), self.shape[0] / max(self.shape)

    def size(self, pixel: float) -> Size:
        """The canvas in pixels that are this long in artwork coordinates."""
        pixel = max(pixel, math.sqrt(math.prod(self.extent) / _MOST_PIXELS))
        return with_long_side(self.shape, max(round(1 / pixel), 8))

    def under_at(self, size: Size) -> Tensor:
        return self.under if size_of(self.under) == (1, 1) else resize(self.under, size)


class Laid(NamedTuple):
    strokes: Tensor  # [B, N, Stroke.COLUMNS], within the medium's limits but not yet on its palette
    brush: Tensor  # [B, N], the half-width of the brush that laid each
    entropy: Tensor  # [B, passes], of the start points' distribution

    @classmethod
    def together(cls, passes: "Iterable[Laid]") -> "Laid":
        return cls(*(torch.cat(column, 1) for column in zip(*passes, strict=True)))


def choose_ground(network: ArtistNetwork | None, medium: Medium, subject: Tensor) -> Tensor:
    """`[B, 3, 1, 1]`: the colour of the blank canvas."""
    if medium.ground:
        return per_channel(parse_colour(medium.ground), subject).expand(len(subject), 3, 1, 1)
    spread, mean = torch.std_mean(constraints.in_key(subject, medium), (2, 3), correction=0)
    if network is not None:
        mean = mean + 0.5 * network.ground(torch.cat([mean - 0.5, spread], 1)).tanh()
    ground = mean[..., None, None]
    if len(medium.colours) == 1:  # one colour can make tones only on a ground that contrasts with it
        paper = (0.95, 0.94, 0.91) if sum(medium.colours[0]) < 1.5 else (0.07, 0.07, 0.08)
        ground = per_channel(paper, subject) + 0.045 * (8 * (ground - luma(ground))).tanh()
    return ground.clamp(0, 1)


def lay_passes(
    network: ArtistNetwork | None, medium: Medium, scene: Scene, passes: list[Pass], generator: torch.Generator
) -> Iterator[Laid]:
    strokes = scene.subject.new_zeros(len(scene.subject), 0, Stroke.COLUMNS)
    for this in passes:
        laid = lay_pass(network, medium, scene, strokes, this, generator)
        strokes = torch.cat([strokes, laid.strokes.detach()], 1)
        yield laid


def lay_pass(
    network: ArtistNetwork | None,
    medium: Medium,
    scene: Scene,
    earlier: Tensor,
    this: Pass,
    generator: torch.Generator,
) -> Laid:
    size = scene.size(max(this.width / _BRUSH_PIXELS, scene.spacing / Decoder.SPACING))
    pixels, extent = max(size), scene.extent
    with torch.no_grad():
        subject = constraints.in_key(resize(scene.subject, size), medium)
        painted = draw_strokes(
            constraints.on_palette(earlier, medium), medium, scene.under_at(size), View.whole(size, scene.capacity)
        )
        mixing = medium.distance * scene.spacing * pixels
        seen = blur(painted.colour, mixing)
        need = blur(
            constraints.improvable(blur(subject, mixing / 2), seen, medium), max(0.6 * this.width * pixels, 0.8)
        )
        # The first pass is there to cover the canvas; later ones go to where it is wrong.
        covers = this.level == 0 and len(medium.colours) != 1
        logits = (0.1 if covers else 1.5 + 3.5 * this.level**0.5) * (need + 0.004).log()
        directions = brush.natural_directions(subject)

    # To a broad brush a training crop is all border, so what the network learns of placing it doesn't carry over.
    features, say = None, min(1.0, 0.35 * scene.spacing / this.width)
    if network is not None:
        hints = [4 * need, torch.full_like(need, this.level - 0.5)]
        fields, features = network.look(torch.cat([2 * subject - 1, 3 * (subject - painted.colour), *hints], 1))
        logits, own = logits + 3 * say**2 * (fields[:, :1] / 3).tanh(), fields[:, 1:]
        softened = medium.wilfulness * (own.square().sum(1, keepdim=True) + medium.wilfulness**2 + 1e-9).rsqrt()
        directions = directions + own * softened
    entropy = -(logits.flatten(1).softmax(1) * logits.flatten(1).log_softmax(1)).sum(1, keepdim=True)

    if scene.focus is not None:
        logits = logits + 5 * this.level * resize(scene.focus, size)
    if scene.mask is not None:
        logits = logits + 12 * (resize(scene.mask, size).clamp(max=0.5) + 1e-3).log()
    room = scene.spacing * math.sqrt(medium.strokes / this.count)  # between this pass's strokes, spread evenly
    window = round(pixels * min(0.6 * room, (6 - 2.5 * this.level) * this.width + mixing / pixels))
    starts, log_probability = sample_starts(logits, this.count, None if covers else max(window, 3), extent, generator)

    # Spread a little past the border, which strokes otherwise reach from one side only.
    if covers and scene.mask is None:
        middle = constant(extent, starts.device) / 2
        starts = starts + (starts - middle) / middle * (0.7 * this.width)
    width = torch.full_like(log_probability, this.width)
    if scene.focus is not None:
        width = width * (1 - 0.4 * this.level * read(scene.focus, starts[:, :, None], extent)[..., 0, 0])
    chance = torch.rand(*width.shape, 6, generator=generator, device=width.device)
    reach = width * constraints.usual_length(medium) * (0.8 + 0.4 * chance[..., 0])
    path = brush.trace(directions, starts, reach, extent, generator)
    pictures = torch.cat([subject, seen], 1)
    strokes = _classic_strokes(medium, path, width, read(pictures, path.detach(), extent), chance)
    if network is not None and features is not None:
        glance = _glance(strokes.detach(), width, pictures, extent)
        padded = (extent[0] * 2 * features.shape[3] / size[1], extent[1] * 2 * features.shape[2] / size[0])
        local = read(features.float(), starts[:, :, None], padded)[:, :, 0]
        strokes = _adjusted(strokes, width, network.adjust(torch.cat([glance, say * local], -1)), medium, say)
    strokes = _within(strokes + _broken_colour(medium, chance), *constraints.bounds(medium, width))
    opacity = strokes[..., Stroke.OPACITY] * brush.start_credit(log_probability)
    return Laid(
        torch.cat([strokes[..., : Stroke.OPACITY], opacity[..., None], strokes[..., Stroke.FADE :]], -1), width, entropy
    )


def _classic_strokes(medium: Medium, path: Tensor, width: Tensor, along: Tensor, chance: Tensor) -> Tensor:
    """Strokes on their paths, in the colour that takes the canvas under them to the subject's."""
    angle, length, bend, wave = brush.fit_curve(path)
    nearness = constant((0.04, 0.1, 0.2, 0.32, 0.2, 0.1, 0.04), path.device)
    subject, canvas = (along * nearness[:, None]).sum(2).split(3, -1)
    opacity = medium.min_opacity + 0.8 * (medium.max_opacity - medium.min_opacity)
    # Where colours mix in the eye, a stroke also makes up for its neighbours.
    colour = canvas + (subject - canvas) * (1 / opacity + 0.6 * min(medium.distance, 1))
    if len(medium.colours) == 1:  # with one colour, pressure is the only way to vary tone
        width = width * (0.4 + 2 * (subject - canvas).abs().mean(-1))
    zero = torch.zeros_like(angle)
    wedge = medium.swell * (chance[..., 1] - 0.5) * medium.taper
    shape = [angle, length, width, bend, wave, wedge, zero - medium.taper]
    rest = torch.stack([zero + opacity, zero, zero, chance[..., 2], zero, zero], -1)
    return torch.cat([path[:, :, brush.TRACE_STEPS], torch.stack(shape, -1), colour, rest], -1)


def _broken_colour(medium: Medium, chance: Tensor) -> Tensor:
    shift = (chance[..., 3:] - 0.5) * (0.2 * medium.broken_colour)
    shift = 0.7 * shift + shift.mean(-1, keepdim=True)  # more in tone than in hue
    return torch.nn.functional.pad(shift, (Stroke.RED, Stroke.COLUMNS - Stroke.BLUE - 1))


def _glance(strokes: Tensor, width: Tensor, pictures: Tensor, extent: tuple[float, float]) -> Tensor:
    """The subject and the canvas around each stroke, in the stroke's own frame, and the stroke itself."""
    x, y, angle, length, _, bend = strokes[..., :6, None, None].unbind(2)
    t = torch.linspace(-1.8, 1.8, GLANCE[0], device=x.device)[:, None]
    aside = torch.linspace(-3, 3, GLANCE[1], device=x.device) * width[..., None, None]
    along, aside = t * length, aside + bend.clamp(-0.5, 0.5) * length * t * t.clamp(-1, 1)
    cos, sin = angle.cos(), angle.sin()
    points = torch.stack([x + along * cos - aside * sin, y + along * sin + aside * cos], -1).flatten(2, 3)
    subject, canvas = read(pictures, points, extent).split(3, -1)
    middle = subject[:, :, subject.shape[2] // 2, None]
    itself = [
        strokes[..., Stroke.COLOUR] - middle[:, :, 0],
        2 * middle[:, :, 0] - 1,
        strokes[..., Stroke.BEND : Stroke.WEDGE],
    ]
    return torch.cat([5 * (subject - middle).flatten(2), 5 * (subject - canvas).flatten(2), *itself], -1)


def _adjusted(strokes: Tensor, width: Tensor, change: Tensor, medium: Medium, say: float) -> Tensor:
    assert change.shape[-1] == ADJUSTMENTS
    stretch, press = math.log(medium.longest / medium.shortest) / 2 + 0.2, math.log(medium.pressure) + 0.2
    place, shape = (round(say, 2), round(2 * say, 2), 0.8), (stretch, press, 0.5, 0.3, 0.9, 0.9)
    paint = (0.5, 0.5, 0.5, 0.6, medium.fade, medium.fade)
    change = change.tanh() * constant((*place, *shape, *paint), change.device)
    angle, length = strokes[..., Stroke.ANGLE], strokes[..., Stroke.LENGTH]
    along, aside = change[..., 0] * length, change[..., 1] * width
    cos, sin = angle.cos(), angle.sin()
    moves = torch.stack([along * cos - aside * sin, along * sin + aside * cos, change[..., 2]], -1)
    grown = strokes[..., Stroke.LENGTH : Stroke.BEND] * change[..., 3:5].expm1()
    tint = change[..., 9:12]
    # Left free, it flecks edges with colour as a code for the decoder.
    if medium.goal == "style" and not medium.colours:
        tint = torch.lerp(tint.mean(-1, keepdim=True), tint, 0.1)
    rest = [change[..., 5:9], tint, change[..., 12:], torch.zeros_like(moves)]
    return strokes + torch.cat([moves, grown, *rest], -1)


def _within(strokes: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Clamp, with a little gradient past the limits so that a network can find its way back."""
    held = strokes.clamp(low, high)
    return held + 0.1 * ((strokes - held) - (strokes - held).detach())
