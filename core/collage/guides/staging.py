"""Makes a photograph plain enough to be read through cut-outs, whose own texture drowns faint modelling.

It is lit as a portraitist would light it, and its eyes and mouths are drawn in boldly. Patches are only chosen and
shaded by the result: none of it is ever laid over them.
"""

import cmath

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ...imaging.faces import find_faces
from ...imaging.pictures import blur, luma, per_channel, size_of
from .guide import Guide, mean_within

# Ellipses on a face, in its sides: how far down the centre is, the half-width and the half-height.
_HEAD, _SKIN, _EYES, _MOUTH = (-0.1, 0.8, 1.0), (0, 0.5, 0.62), (-0.17, 0.44, 0.17), (0.33, 0.27, 0.14)
_AROUND = 0.15  # a margin, without which a face that fills the picture is not found
_FACE, _BESIDE_A_FACE = 0.25, 0.25  # the least focus on a face; how much of their own the features around it keep

_MOST_EXPOSURE, _MOST_ON_A_FACE = 1.25, 1.45
_LIT = 0.84  # the tone that a subject's lights are raised to: darkened cut-outs can't be named
_SURROUNDINGS = 0.7  # their exposure beside a face's
_SHADOWS, _BLACK = 0.6, 0.09  # how much the darkest tones are brightened, and what black is raised to
_CLARITY, _HEAD_CLARITY = 0.45, 1.15  # gains on local contrast; the second draws the nose and the jaw
_VIVID = 1.2  # the gain on colour, which keeps greys from drawing cut-outs of every hue
_WARMTH = (0.08, -0.04, -0.06)  # of skin, which is better made of peaches than of green grapes

_FEATURE_SIZE, _UNKNOWN_FACE = 0.06, 0.5  # an iris's radius in face sides; the side assumed where none is found
_EYE_SHARE, _LIP_SHARE, _SPOT_SHARE = 0.085, 0.24, 0.025  # of the areas that they are looked for in
_WHITE, _IRIS = (0.008, 0.1, 0.032), (0, 0.042, 0.044)  # ellipses about a pupil
_PUPIL, _PUPIL_DOUBT, _SCLERA = 0.21 - 0.14j, 0.09, 0.6  # its usual place, how far it strays; how white an eye is
_THINNEST = 0.005  # σ, of the canvas: a finer line could not be made of cut-outs
_DRAWN, _LIPS = 0.4, (0.5, 0.09, 0.1)  # the tone of an eye beside its own, and the colour of a mouth


def skin_of(faces: Tensor) -> Tensor:
    return _on_each(faces, _SKIN)


def staged(guide: Guide, faces: Tensor) -> Guide:
    heads, skin, eyes, mouths = (_on_each(faces, part) * guide.alpha for part in (_HEAD, _SKIN, _EYES, _MOUTH))
    colour, tone, side = guide.colour, luma(guide.colour), max(size_of(faces))
    has_face = bool((eyes > 0.5).any() and (mouths > 0.5).any())
    subject = skin if has_face else _middle(tone) * guide.alpha
    brightest = colour.amax(1, keepdim=True)[subject >= subject.max() / 2].quantile(0.9)
    exposure = (_LIT / brightest.clamp(min=0.01)).clamp(1, _MOST_ON_A_FACE if has_face else _MOST_EXPOSURE)

    detail = (blur(tone, 1.0) - mean_within(tone, guide.alpha, side / 28)) / (tone + 0.1)
    lit = torch.lerp(tone, colour, _VIVID) * (
        1 + (_CLARITY + (_HEAD_CLARITY - _CLARITY) * heads * (detail < 0)) * detail
    )
    lit = lit.clamp(0, 1) * (1 + _SHADOWS * (1 - tone) ** 3) + _BLACK * (1 - tone) ** 8

    reach = _FEATURE_SIZE * (float(skin.sum().sqrt()) if has_face else _UNKNOWN_FACE * side)
    depth = _dark_spots(tone, reach)
    if has_face:
        redness = (colour[:, :1] - colour[:, 1:2]) / (tone + 0.1)
        lips = _strongest(depth + (redness - mean_within(redness, skin, 3 * reach)), mouths, _LIP_SHARE, 0.05)
        pupils = _about_pupils(faces, blur(depth, reach / 2))
        whites, irises = _on_each(pupils, _WHITE), _on_each(pupils, _IRIS)
        dark = (_strongest(depth, eyes, _EYE_SHARE, 0.08) * (1 - whites / 2)).maximum(irises)
        lit = lit + whites * (_SCLERA * brightest + (1 - _SCLERA) * luma(lit) - lit)
        lit = torch.lerp(
            lit * (1 + skin * per_channel(_WARMTH, lit)), per_channel(_LIPS, lit) * (0.5 + tone), 0.65 * lips
        )
        exposure = exposure * (_SURROUNDINGS + (1 - _SURROUNDINGS) * heads)
        least, dark_or_lips = (
            torch.lerp(_BESIDE_A_FACE * guide.focus, torch.full_like(skin, _FACE), skin),
            dark + lips + whites,
        )
    else:  # the eyes of a pet, or of a face that was missed
        dark_or_lips = dark = _strongest(depth, subject, _SPOT_SHARE, 0.35)
        least = (guide.focus * (_BESIDE_A_FACE + (1 - _BESIDE_A_FACE) * subject)).maximum(_FACE / 2 * subject)
    focus = (3 * blur(dark_or_lips, reach / 3) - 0.3).clamp(max=1).maximum(least)
    return Guide((torch.lerp(lit, _DRAWN * colour, dark) * exposure).clamp(0, 1), guide.alpha, focus)


def _places(picture: Tensor) -> Tensor:
    height, width = size_of(picture)
    return torch.complex(*torch.meshgrid(torch.arange(width) + 0.5, torch.arange(height) + 0.5, indexing="xy"))


def _ellipse(places: Tensor, down: float, wide: float, tall: float) -> Tensor:
    return (3 - 2.5 * torch.hypot(places.real / wide, (places.imag - down) / tall)).clamp(0, 1)


def _middle(picture: Tensor) -> Tensor:
    height, width = size_of(picture)
    return _ellipse(_places(picture) - width / 2, 0.47 * height, 0.42 * width, 0.42 * height).clamp(min=0.01)


def places_on_faces(picture: Tensor) -> Tensor:
    """`[faces, H, W]`: each pixel's place on each face, as a complex number in its sides."""
    margin = round(_AROUND * max(size_of(picture)))
    places = (_places(picture) + complex(margin, margin)) / (max(size_of(picture)) + 2 * margin)
    padded = F.pad(picture, [margin] * 4, mode="replicate")
    found = find_faces(padded) or find_faces(padded.sqrt())  # a dark face is found only once it is lightened
    own = [(places - complex(face.x, face.y)) / cmath.rect(face.side, face.tilt) for face in found]
    return torch.stack(own) if own else places[None][:0]


def _about_pupils(faces: Tensor, depth: Tensor) -> Tensor:
    """The same places about each pupil, which is the darkest spot near where one should be."""
    both = torch.cat([faces - _PUPIL, faces + _PUPIL.conjugate()])
    likelihood = depth[0] * (-(both.abs() / _PUPIL_DOUBT).square() / 2).exp()
    return both - both.flatten(1).gather(1, likelihood.flatten(1).argmax(1, keepdim=True))[..., None]


def _on_each(places: Tensor, ellipse: tuple[float, float, float]) -> Tensor:
    """`[1, 1, H, W]`: a soft mask of the ellipse on every face or eye."""
    return _ellipse(places, *ellipse).sum(0).clamp(max=1)[None, None]


def _dark_spots(tone: Tensor, reach: float) -> Tensor:
    """A closing fills what is small and dark, and leaves the edge of a broad shadow alone."""
    fine = blur(tone, 0.6)
    closed = torch.from_numpy(ndimage.grey_closing(fine[0, 0].numpy(), round(2 * reach) + 1))
    return (closed - fine) / (closed + 0.1)


def _strongest(score: Tensor, where: Tensor, share: float, least: float) -> Tensor:
    """A soft mask of that share of an area which scores highest, and at least `least`."""
    score = blur(score, _THINNEST * max(size_of(score))) * where
    level = score[where >= where.max() / 2].quantile(1 - share).clamp(min=least)
    return (2.5 * score / level - 1.7).clamp(0, 1)
