"""The directions that a user asks strokes to follow."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..imaging.pictures import blur, shrink, single, split_alpha
from ..objectives.dirdist import directions, orientation
from ..runtime.errors import AtelierError

_SIDE = 256  # px at which a picture's lines are read
_REACHES = (2.0, 6.0, 18.0, 54.0, 160.0)  # px; a line's direction spreads this far where there is no nearer one


def wanted_directions(direction: float | Tensor) -> Tensor:
    """cos 2θ and sin 2θ, `[1, 2, H, W]`, from degrees anticlockwise from level, or from a picture's lines."""
    if not isinstance(direction, Tensor):
        if not math.isfinite(direction):
            raise AtelierError("A direction must be a number of degrees, or a picture.")
        twice = -2 * math.radians(direction)
        return torch.tensor([math.cos(twice), math.sin(twice)]).view(1, 2, 1, 1)
    picture, alpha = split_alpha(single(direction, "direction"))
    # Lines on a transparent ground may be white.
    lines = directions(shrink(picture if alpha is None else torch.cat([picture, alpha], 1), _SIDE).cpu())
    strongest = float(lines[:, :2].sum(1).max())
    if strongest < 1e-7:
        raise AtelierError("The direction picture is blank: draw some lines on it, or give an angle.")
    field = torch.zeros_like(lines[:, :2])
    for reach in _REACHES:
        field = field + orientation(blur(lines, reach), 1e-3 * strongest / reach).doubled / reach
    return F.normalize(field, dim=1)
