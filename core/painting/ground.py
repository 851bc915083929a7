"""What lies under the brushwork: the ground's colour, and an underpainting."""

import math

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import blur, per_channel
from ..imaging.sampling import read
from ..runtime.devices import constant
from . import brush, edges, tones
from .networks import ArtistNetwork
from .scene import Scene

_UNDERPAINTING_SHARE, _MOST_UNDERPAINTING = 0.05, 200  # of the strokes
# An underpainting's strokes, in cells of their grid. They overlap so far that no ground is left bare.
_WIDTH, _LENGTH, _JITTER, _SOFTNESS = 0.95, 1.1, 0.55, 0.4
_THIN = -0.78  # impasto
_FAN = 1.0  # radians over which the strokes are turned, so that their ends make no grid


def choose_ground(network: ArtistNetwork | None, medium: Medium, subject: Tensor) -> Tensor:
    """`[B, 3, 1, 1]`: the colour of the blank canvas."""
    if ground := tones.fixed_ground(medium):
        return per_channel(ground, subject).expand(len(subject), 3, 1, 1)
    spread, mean = torch.std_mean(tones.in_key(subject, medium), (2, 3), correction=0)
    if network is not None:
        mean = mean + 0.5 * network.ground(torch.cat([mean - 0.5, spread], 1)).tanh()
    return mean[..., None, None].clamp(0, 1)


def underpainting(medium: Medium, scene: Scene, generator: torch.Generator) -> Tensor:
    """`[B, N, Stroke.COLUMNS]`: a grid of thin, broad strokes in the subject's colours, if the medium has one."""
    batch, device, (width, height) = len(scene.subject), scene.subject.device, scene.extent
    wanted = min(_UNDERPAINTING_SHARE * medium.strokes, _MOST_UNDERPAINTING)
    if not medium.underpainting or wanted < 1:
        return scene.subject.new_zeros(batch, 0, Stroke.COLUMNS)
    cell = scene.spacing * math.sqrt(medium.strokes / wanted)
    columns, rows = math.ceil(width / cell), math.ceil(height / cell)
    across, down = (
        (torch.arange(n, device=device) + 0.5) * (side / n) for n, side in ((columns, width), (rows, height))
    )
    uniform = torch.rand(batch, rows * columns, 5, generator=generator, device=device)
    points = torch.cartesian_prod(across, down) + (uniform[..., :2] - 0.5) * (_JITTER * cell)
    points = points.take_along_dim(uniform[..., 2:3].argsort(1), 1)

    view = scene.view(cell / 4)
    subject = scene.target(medium, view)
    directions = brush.natural_directions(subject) if scene.direction is None else view.fitted(scene.direction)
    cos, sin = read(directions, points[:, :, None], scene.extent)[:, :, 0].unbind(-1)
    fixed = {Stroke.LENGTH: _LENGTH * cell, Stroke.WIDTH: _WIDTH * cell, Stroke.OPACITY: 1.0}
    fixed |= {Stroke.SOFTNESS: _SOFTNESS, Stroke.IMPASTO: _THIN}
    strokes = constant(tuple(fixed.get(c, 0.0) for c in range(Stroke.COLUMNS)), device).repeat(batch, rows * columns, 1)
    strokes[..., :2], strokes[..., Stroke.SEED] = points, uniform[..., 3]
    strokes[..., Stroke.ANGLE] = sin.atan2(cos) / 2 + _FAN * (1 - scene.guidance) * (uniform[..., 4] - 0.5)
    strokes[..., Stroke.COLOUR] = read(blur(subject, 1.5), points[:, :, None], scene.extent)[:, :, 0]
    if scene.mask is not None:
        strokes = strokes[:, scene.at(scene.mask, points[:, :, None])[0, :, 0] > 0.5]
    return edges.stopped_at_the_edge(strokes, strokes[..., Stroke.WIDTH], scene)[0][:, : medium.strokes // 2]
