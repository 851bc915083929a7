"""The iterative artist: look at the subject and the canvas, lay one pass of strokes, and repeat.

With no network this is the paper's hard-coded baseline, the classic technique. A network adds a
residual to each of its choices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import blur
from ..imaging.sampling import read
from ..render.view import View
from ..runtime.devices import constant
from . import brush, constraints, edges, hand, starts, tones
from .networks import ArtistNetwork, Decoder
from .scene import Scene
from .schedule import Pass

_BRUSH_PIXELS = 1.6  # each pass sees the scene at a scale where its brush has this half-width
_NEED_BLUR, _LEAST_NEED_BLUR = 0.6, 0.8  # half-widths, and px: an error smaller than the brush is not for it
# To a brush broader than this, in spacings, a training crop is all border. So the network is trusted less to place it.
_BROADEST_TRUSTED = 0.35
_MOST_LOGIT = 3.0  # that the network can add to a start's
_FINER_WHERE_IMPORTANT = 0.4  # the share of its width that the last brush loses there
_LENGTH_SPREAD = 0.4


class Laid(NamedTuple):
    """One pass."""

    strokes: Tensor  # [B, N, Stroke.COLUMNS], within the medium's limits but not yet snapped
    brush: Tensor  # [B, N], the half-width of the brush that laid each
    entropy: Tensor  # [B, 1], of the start points' distribution


class _Sight(NamedTuple):
    """What the artist makes of the scene before a pass."""

    pictures: Tensor  # the subject and the canvas, as six channels
    logits: Tensor  # of the starts
    directions: Tensor  # cos 2θ and sin 2θ
    features: Tensor | None  # the network's


def lay_pass(
    network: ArtistNetwork | None,
    medium: Medium,
    scene: Scene,
    earlier: Sequence[Tensor],
    this: Pass,
    generator: torch.Generator,
) -> Laid:
    view = scene.view(max(this.width / _BRUSH_PIXELS, scene.spacing / Decoder.SPACING))
    corner, extent = scene.frame(view)
    trust = min(1.0, _BROADEST_TRUSTED * (1 + 2 * medium.freedom) * scene.spacing / this.width)
    sight = _look(network, medium, scene, earlier, this, view, trust)
    points, log_probability = starts.draw_starts(sight.logits, this, medium, scene, view, generator)

    width = torch.full_like(log_probability, this.width)
    if scene.importance is not None:
        importance = read(view.fitted(scene.importance), points[:, :, None], extent)[..., 0, 0]
        width = width * (1 - _FINER_WHERE_IMPORTANT * this.level * importance)
    uniform = torch.rand(*width.shape, 6, generator=generator, device=width.device)
    reach = width * constraints.usual_length(medium) * (1 - _LENGTH_SPREAD / 2 + _LENGTH_SPREAD * uniform[..., 0])
    path = brush.trace(sight.directions, points, reach, extent, generator)
    along = read(sight.pictures, path.detach(), extent)
    strokes = hand.classic_strokes(medium, path, width, along, uniform[..., 1:3])
    if network is not None and sight.features is not None:
        (rows, columns), (height, breadth) = sight.features.shape[2:], view.size
        padded = (extent[0] * 2 * columns / breadth, extent[1] * 2 * rows / height)
        local = trust * read(sight.features.float(), points[:, :, None], padded)[:, :, 0]
        change = network.adjust(torch.cat([hand.glance(strokes.detach(), width, sight.pictures, extent), local], -1))
        strokes = hand.adjusted(strokes, width, change, medium, trust, 1 - scene.guidance)

    if medium.goal != "likeness" or medium.colours:  # for the rest, see `surface.with_broken_colour`
        strokes = strokes + hand.broken_colour(medium, uniform[..., 3:])
    strokes = hand.Within.apply(strokes, *constraints.bounds(medium, width))
    opacity = strokes[..., Stroke.OPACITY] * brush.start_credit(log_probability)
    strokes = constraints.with_columns(strokes, Stroke.OPACITY, opacity[..., None])
    strokes = strokes + F.pad(constant(corner, strokes.device), (0, Stroke.COLUMNS - 2))
    logits = sight.logits.flatten(1)
    entropy = -(logits.softmax(1) * logits.log_softmax(1)).sum(1, keepdim=True)
    return Laid(*edges.stopped_at_the_edge(strokes, width, scene), entropy)


def _look(
    network: ArtistNetwork | None,
    medium: Medium,
    scene: Scene,
    earlier: Sequence[Tensor],
    this: Pass,
    view: View,
    trust: float,
) -> _Sight:
    with torch.no_grad():
        subject, canvas = scene.target(medium, view), scene.canvas(earlier, medium, view)
        if medium.compositor == "glaze":
            subject = tones.up_to_wash(subject, canvas, this.level)
        mixing = medium.distance * scene.spacing * view.scale
        seen = blur(canvas, mixing)
        error = tones.improvable(blur(subject, mixing / 2), seen, medium)
        if (judged := scene.judged(medium, view)) is not None:
            error = error * judged
        need = blur(error, max(_NEED_BLUR * this.width * view.scale, _LEAST_NEED_BLUR))
        logits = starts.classic_logits(need, this, medium, scene)
        directions, features = brush.natural_directions(subject), None
    if network is not None:
        fields, features = network.look(subject, canvas, need, this.level)
        most, own = _MOST_LOGIT * (1 + medium.freedom), fields[:, 1:]
        logits = logits + most * trust**2 * (fields[:, :1] / most).tanh()
        softened = medium.wilfulness * (own.square().sum(1, keepdim=True) + medium.wilfulness**2 + 1e-9).rsqrt()
        directions = directions + own * softened
    if scene.direction is not None:
        directions = torch.lerp(F.normalize(directions, dim=1), view.fitted(scene.direction), scene.guidance)
    return _Sight(torch.cat([subject, seen], 1), logits, directions, features)
