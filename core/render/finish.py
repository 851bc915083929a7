"""The pass after the strokes: light on the paint's relief, and the tooth of the ground."""

import functools
import math

import torch
from torch import Tensor

from ..artwork import Medium
from ..runtime.jobs import job
from .bristles import noise
from .strokes import Painted
from .view import View

MARGIN = 1  # px of context that the light needs on each side
_GRAIN_SIDE = 256  # texels, before the table repeats
_GRAIN_DENSITY = 1100  # texels along the artwork's long side


def finish(painted: Painted, medium: Medium, view: View, alpha: Tensor | float = 1.0) -> Tensor:
    """The lit colour, premultiplied by `alpha` as `painted.colour` is."""
    colour, (cover, height) = painted.colour, painted.surface.split(1, 1)
    if not (medium.relief or medium.grain):
        return colour
    if medium.grain:
        tooth = _tooth(view, colour.device) * medium.grain
        # Pigment settles in the hollows, so the grain shows most in the mid tones.
        colour = colour + (colour * (1.08 * alpha - colour)).detach() * (tooth * 0.4) * (0.3 + 0.7 * cover)
    if medium.relief:
        diffuse, gloss = _light(height, medium.light)
        colour = colour * diffuse + gloss * alpha
    return colour.clamp(0, 1)


def _light(height: Tensor, degrees: float) -> tuple[Tensor, Tensor]:
    padded = torch.nn.functional.pad(height, [MARGIN] * 4, mode="replicate")
    dx, dy = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2], padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    towards = dy * math.sin(math.radians(degrees)) - dx * math.cos(math.radians(degrees))
    facing = towards * (4 + dx * dx + dy * dy).rsqrt()  # the normal's lean towards the light
    return 1 + 0.24 * facing, 0.16 * facing.clamp(min=0).square()


@functools.lru_cache(maxsize=4)
@job
def _grain(device: torch.device) -> Tensor:
    return torch.from_numpy(noise((_GRAIN_SIDE, _GRAIN_SIDE), 0.25, (0.3,), seed=2)[0]).to(device)


def _tooth(view: View, device: torch.device) -> Tensor:
    """`[H, W]` of noise that is fixed to the artwork, and fades where it would be finer than a pixel."""
    texels_per_pixel = _GRAIN_DENSITY / view.scale
    grain = _grain(device)
    for axis, centres in enumerate(view.centres(device)):
        position = centres * texels_per_pixel
        low = position.floor()
        near, far = (grain.index_select(axis, (low.long() + i) % _GRAIN_SIDE) for i in (0, 1))
        grain = torch.lerp(near, far, (position - low).unsqueeze(1 - axis))
    return grain / max(1, texels_per_pixel)
