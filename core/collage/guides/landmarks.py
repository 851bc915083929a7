"""Finds where a face's pupils, brows and mouth are. Places are complex numbers."""

import itertools

import torch
from torch import Tensor

from ...imaging.pictures import blur, luma
from .guide import mean_within
from .parts import ellipse

_PUPIL, _PUPIL_DOUBT, _SEEN = 0.21 - 0.14j, 0.09, 0.15  # its usual place; how far it strays; the least of the eye map
_APART, _MOST_TILT = (0.27, 0.58), 0.35  # of the two: in the face's sides, and in radians from its own frame
# From here on, lengths are in the distance between the pupils.
_BROW_HEIGHTS, _BROW_SLANTS, _BROW = (0.31, 0.36, 0.41), (-0.2, -0.06), (0.3, 0.055)
_MOUTH_DOWN, _MOUTH_DOUBT, _SMILE_DOUBT, _LIP = 1.06, 0.3, 0.8, 0.115
_MOUTHS = (
    (-0.16, -0.08, 0.0, 0.08, 0.16),  # across
    (0.86, 0.92, 0.98, 1.04, 1.1, 1.16, 1.22, 1.28),  # down
    (0.38, 0.46, 0.54),  # half-width
    (0.0, 0.1, 0.2),  # how far its corners rise
    (0.0, 0.06, 0.1),  # half of its opening
)


def from_the_pupils(places: Tensor, depth: Tensor, eyes: Tensor, reach: float, sure: bool) -> Tensor | None:
    """Places in a face's own frame, moved so that its pupils are at -0.5 and 0.5.

    Unless it is `sure` to be a face, there are none if the map of `eyes` doesn't show both. That misses small ones.
    """
    off = torch.cat([places + _PUPIL.conjugate(), places - _PUPIL]).abs()
    found = (blur(depth, reach / 2) * (eyes + 0.2) * (-(off / _PUPIL_DOUBT).square() / 2).exp()).flatten(1).argmax(1)
    left, right = places.flatten()[found]
    plausible = _APART[0] < (right - left).real < _APART[1] and (right - left).angle().abs() < _MOST_TILT
    if not sure and not (plausible and eyes.flatten()[found].min() > _SEEN):
        return None
    if not plausible:
        return (places - 1j * _PUPIL.imag) / (2 * _PUPIL.real)
    return (places - (left + right) / 2) / (right - left)


def brow(places: Tensor, depth: Tensor) -> Tensor:
    """The darkest of the arches that could lie over an eye."""
    out = places.real - 0.04
    arches = torch.cat(
        [
            ellipse(torch.complex(out, places.imag + slant * out - 0.6 * out**2), -height, *_BROW)
            for height, slant in itertools.product(_BROW_HEIGHTS, _BROW_SLANTS)
        ]
    )
    return arches[(arches * depth).sum((1, 2, 3)).argmax(), None]


def mouth(places: Tensor, colour: Tensor, depth: Tensor, skin: Tensor, reach: float) -> Tensor:
    """The mouth that fits best, as `lips` takes it: across, down, half-width, smile and half-opening."""
    tone = luma(colour)
    redness = (colour[:, :1] - colour[:, 1:2]) / (tone + 0.1)
    redness = redness - mean_within(redness, skin, 3 * reach)
    red = depth + 1.5 * redness
    unlike = (
        (tone / mean_within(tone, skin, 3 * reach).clamp(min=0.02) - 1).abs() / 2 + (-2 * redness).clamp(min=0) + depth
    )
    near = (places - _MOUTH_DOWN * 1j).abs() < 0.8
    near[..., ::2, :], near[..., ::2] = False, False
    red, unlike = red[near] - red[near].mean(), unlike[near] - unlike[near].mean()

    def fit(shapes: Tensor) -> Tensor:
        upper, lower, between = lips(places[near], shapes.T[..., None])
        drawn = upper + lower
        doubt = (-(shapes[:, 0].square() + (shapes[:, 1] - _MOUTH_DOWN).square()) / (2 * _MOUTH_DOUBT**2)).exp()
        doubt = doubt * (
            1 - _SMILE_DOUBT * shapes[:, 3] * (shapes[:, 4] == 0)
        )  # a chin's shadow curves as a smile does
        return doubt * (drawn @ red + between @ unlike) / (drawn + between).sum(1).clamp(min=1).sqrt()

    shapes = torch.cartesian_prod(*map(torch.tensor, _MOUTHS))
    return shapes[torch.cat([fit(some) for some in shapes.split(256)]).argmax()]


def lips(places: Tensor, shape: Tensor, thickness: float = _LIP) -> tuple[Tensor, Tensor, Tensor]:
    """The upper lip, the lower, and what lies between them."""
    across, down, wide, smile, opening = shape
    along = (places.real - across) / wide
    below, taper = places.imag - down + smile * (along**2 - 0.4), (1 - along**2).clamp(min=0) ** 0.6
    whole, between = ((40 * (half * taper - below.abs())).clamp(0, 1) for half in (opening + thickness, opening))
    return (whole - between) * (below < 0), (whole - between) * (below >= 0), between
