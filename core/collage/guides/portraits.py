"""A head as Arcimboldo built it: calm skin or fur first, and on that a few pieces for each feature.

Matched all at once, the pieces of an eye are lost among the crumbs that mend the skin around it.
"""

import cmath
import itertools
import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ...imaging.faces import Face, find_faces
from ...imaging.heads import Head, each_head
from ...imaging.masks import box_around
from ...imaging.pictures import blur, luma, per_channel, pixel_places, resize, size_of, with_long_side
from ...imaging.subjects import find_eyes
from ...runtime.studio import Studio
from .guide import Guide, mean_within, opponent
from .layers import FEATURE, HEAD, Layer, Role

_SIDE, _MARGIN = 224, 0.1  # px at which a head is drawn, and the share of it that is added around
_AROUND, _MOST_SEARCHES, _MOST_HEADS = 0.15, 3, 5
_LEAST_FACE = 0.15  # of the part that is searched. Anything smaller there is a chance pattern in hair or fur.
_LEAST = 0.004  # of the picture: a smaller head has no room for features
_SKIN = (0.02, 0.5, 0.66)  # an ellipse, in a face's sides: how far down its centre is, its half-width and half-height
_PUPIL, _PUPIL_DOUBT, _SEEN = 0.21 - 0.14j, 0.09, 0.15  # its usual place; how far it strays; the least of the eye map
_REACH = 0.06  # about an iris's radius
# From here on, lengths are in the distance between the pupils. These ellipses are about a pupil.
_WHITE, _LID, _IRIS = (0.015, 0.24, 0.095), (-0.02, 0.265, 0.115), (0.005, 0.105, 0.105)
_BROW_HEIGHTS, _BROW_SLANTS, _BROW = (0.31, 0.36, 0.41), (-0.2, -0.06), (0.28, 0.04)
_MOUTH_DOWN, _MOUTH_DOUBT, _LIP = 1.06, 0.3, 0.115
_MOUTHS = (
    (-0.16, -0.08, 0.0, 0.08, 0.16),  # across
    (0.86, 0.92, 0.98, 1.04, 1.1, 1.16, 1.22, 1.28),  # down
    (0.38, 0.46, 0.54),  # half-width
    (0.0, 0.1, 0.2),  # how far its corners rise
    (0.0, 0.06, 0.1),  # half of its opening
)
_NOSE_DOWN = 0.6  # of the way to the mouth
_SPOT_SHARE, _EYE_RADII = 0.06, (0.04, 0.05, 0.062, 0.078, 0.097)  # of an animal's head, and of its side
_EYE_EDGE, _SURE_EYE = 0.3, 0.45  # of the map of eyes
_LEAST_EYE, _PALE_IRIS = 0.006, 0.22  # how much darker an eye is than what is around it; the tone of an iris that shows
_DARKEST_SKIN, _MOST_LIGHT = 0.47, 1.65  # the tone that a face is lit to at least, if that takes no more gain
_LIGHTEST_SKIN, _CHROMA = (0.6, 0.74), (0.13, 0.18)  # the ranges in which those follow the library's
_SHINE, _SHADE = 0.4, 0.8  # how much is kept of what is lighter than the usual skin, and of what is darker
_SOCKETS = 0.22  # how much darker the skin is around the eyes and the nose, so that they show on it
_MODELLING = 0.5  # the gain on the shadows that draw the nose and the jaw
_WARMTH = (0.07, -0.03, -0.03)  # of skin, which is better made of peaches than of green grapes
_DRAWN, _LIPS, _SCLERA = 0.5, (0.9, 0.45, 0.55), (0.9, 0.87, 0.82)  # multiply a feature, and lips; the white of an eye


class _Part(NamedTuple):
    colour: Tensor
    alpha: Tensor
    role: Role


def heads_in(picture: Tensor, studio: Studio | None) -> list[Head]:
    """Without a studio to run DINOv2 in, the eyes of animals are left unmarked."""
    size, heads = size_of(picture), list[Head]()
    for area, eyes, face in each_head(picture, with_long_side(size, 256), _faces)[:_MOST_HEADS]:
        area, eyes = resize(area, size), resize(eyes, size) * bool(face)
        if area.mean() < _LEAST:
            continue
        if studio:
            box = box_around(area, _MARGIN)
            eyes[box] = find_eyes(picture[box], studio) * area[box]
        if face or not studio or eyes.max() > _SURE_EYE:
            heads.append(Head(area, eyes, face))
    return heads


def _faces(picture: Tensor, likely: Tensor) -> list[Face]:
    """Each head is searched from close by. A face is found only with a margin, and a dark one once it is lightened."""
    side, found = max(size_of(picture)), list[Face]()
    margin, parts = round(_AROUND * side), torch.from_numpy(ndimage.label(likely[0, 0].numpy() > 0.3)[0])
    padded = F.pad(picture, [margin] * 4, "replicate")
    for part in (parts.flatten().bincount()[1:].argsort(descending=True)[:_MOST_SEARCHES] + 1).tolist():
        box = box_around(F.pad(resize((parts == part).float()[None, None], size_of(picture)), [margin] * 4), _AROUND)
        crop, top, left = padded[box], (box[1].start - margin) / side, (box[2].start - margin) / side
        scale = max(size_of(crop)) / side
        for face in find_faces(crop) or find_faces(crop.sqrt()):
            face = face._replace(x=left + scale * face.x, y=top + scale * face.y, side=scale * face.side)
            # The margin's streaks can complete a face where there is none.
            within = face.ellipse((0, 0, 0.5, 0.5), size_of(picture)).sum() > 0.7 * (face.side * side) ** 2
            if (
                within
                and face.side > _LEAST_FACE * scale
                and all(math.dist(face[:2], other[:2]) > other.side / 2 for other in found)
            ):
                found.append(face)
    return found


def head_layers(guide: Guide, lit: Tensor, head: Head, paints: Tensor) -> list[Layer]:
    """The skin or the fur, and then the features."""
    canvas = size_of(guide.alpha)
    area = head.area * guide.alpha
    if area.mean() < _LEAST or area.max() < 0.5:
        return []
    box = box_around(head.area, _MARGIN)
    size = with_long_side(size_of(area[box]), _SIDE)
    colour, lit_here, inside, eyes = (resize(each[box], size) for each in (guide.colour, lit, guide.alpha, head.eyes))
    parts = None
    if head.face:
        places = head.face.places(canvas)[box]
        parts = _face(
            colour, lit_here, eyes, torch.complex(resize(places.real, size), resize(places.imag, size)), paints
        )

    def layer(paint: Tensor, alpha: Tensor, role: Role) -> Layer:
        whole, outline = lit.clone(), torch.zeros_like(area)
        whole[box], outline[box] = (resize(each, size_of(area[box])) for each in (paint.clamp(0, 1), alpha * inside))
        return Layer(Guide(whole, outline, outline * role.fixed), role)

    layers = [layer(*part) for part in parts or _muzzle(colour, lit_here, eyes, resize(head.area[box], size))]
    return [each for each in layers if each.guide.alpha.max() > 0.5] if layers[0].guide.alpha.max() > 0.5 else []


def _face(colour: Tensor, lit: Tensor, eyes: Tensor, places: Tensor, paints: Tensor) -> list[_Part] | None:
    """Nothing, unless it has two eyes to be seen. Its features are placed from those."""
    skin, tone = _ellipse(places, *_SKIN), luma(colour)
    reach = _REACH * float(skin.sum().sqrt())
    depth, off = _dark_spots(tone, reach), torch.cat([places + _PUPIL.conjugate(), places - _PUPIL]).abs()
    found = (blur(depth, reach / 2) * (eyes + 0.2) * (-(off / _PUPIL_DOUBT).square() / 2).exp()).flatten(1).argmax(1)
    left, right = places.flatten()[found]
    if eyes.flatten()[found].min() < _SEEN or (right - left).real < _PUPIL.real:
        return None
    places = (places - (left + right) / 2) / (right - left)
    pupils = torch.cat([-(places + 0.5).conj(), places - 0.5])  # outwards and down
    whites, lids, irises = (_ellipse(pupils, *part).amax(0, keepdim=True) for part in (_WHITE, _LID, _IRIS))
    eye = irises.maximum((lids - whites).clamp(min=0))
    brows = torch.maximum(*(_brow(each[None], depth) for each in pupils))
    middle, lips, between = _mouth(places, colour, depth, skin, reach)
    teeth = between * ((tone * between).sum() > 0.75 * tone[skin > 0.5].median() * between.sum())
    # The nose runs from between the eyes towards the mouth, and widens as a pear does.
    along = places * 1j / (_NOSE_DOWN * middle)
    nose = _ellipse(torch.complex(along.real / (0.5 + 0.6 * along.imag).clamp(min=0.1), along.imag), 0.56, 0.3, 0.52)
    nostrils = _ellipse(torch.complex(along.real.abs() - 0.24, along.imag), 1.0, 0.16, 0.12)

    own = _calmed(_lit_skin(colour, skin, paints), torch.stack([eye, whites, brows, lips, between]).amax(0), reach)
    own = own * (1 - _SOCKETS * _around(blur(lids + nose, reach / 2), 2 * reach))
    usual = own[..., skin[0, 0] > 0.5].median(2).values[..., None, None].expand_as(own)
    hair = _DRAWN * mean_within(colour, brows + 1e-3, reach).minimum(usual)
    white = torch.lerp(per_channel(_SCLERA, lit), usual, 0.1)
    redder = mean_within(colour, lips + 1e-4, 4 * reach) / mean_within(colour, skin, 4 * reach).clamp(min=0.02)
    lip = usual * per_channel(_LIPS, lit) * (redder / redder[:, :1].clamp(min=0.02)).clamp(0.4, 1)
    return [
        _Part(torch.lerp(lit, own, (2 * blur(skin, reach) - 0.5).clamp(0, 1)), skin, HEAD),
        _Part(0.45 * usual, nostrils, _of(2)),
        _Part(1.15 * usual, nose, _of(1)),
        _Part(hair, brows, _of(10)),
        _Part(torch.lerp(0.15 * usual, white, float(teeth.any())), between, _of(7)),
        _Part(lip, lips, _of(18 if between.any() else 8)),
        _Part(white, whites, _of(5)),
        _Part(0.12 * usual, irises, _of(2)),
        _Part(0.12 * usual, (lids - whites).clamp(min=0), _of(20)),
    ]


def _of(pieces: int) -> Role:
    return FEATURE._replace(to_fill=pieces)


def _brow(places: Tensor, depth: Tensor) -> Tensor:
    """The darkest of the arches that could lie over an eye."""
    out = places.real - 0.04
    arches = torch.cat(
        [
            _ellipse(torch.complex(out, places.imag + slant * out - 0.6 * out**2), -height, *_BROW)
            for height, slant in itertools.product(_BROW_HEIGHTS, _BROW_SLANTS)
        ]
    )
    return arches[(arches * depth).sum((1, 2, 3)).argmax(), None]


def _mouth(places: Tensor, colour: Tensor, depth: Tensor, skin: Tensor, reach: float) -> tuple[complex, Tensor, Tensor]:
    """The mouth that fits best, of any width, smile and opening: its middle, its lips and what lies between them."""
    tone = luma(colour)
    redness = (colour[:, :1] - colour[:, 1:2]) / (tone + 0.1)
    redness = redness - mean_within(redness, skin, 3 * reach)
    lips = depth + 1.5 * redness
    unlike = (
        (tone / mean_within(tone, skin, 3 * reach).clamp(min=0.02) - 1).abs() / 2 + (-2 * redness).clamp(min=0) + depth
    )
    near = (places - _MOUTH_DOWN * 1j).abs() < 0.8
    near[..., ::2, :], near[..., ::2] = False, False
    lips, unlike = lips[near] - lips[near].mean(), unlike[near] - unlike[near].mean()

    def fit(shapes: Tensor) -> Tensor:
        drawn, between = _lips(places[near], shapes.T[..., None])
        doubt = (-(shapes[:, 0].square() + (shapes[:, 1] - _MOUTH_DOWN).square()) / (2 * _MOUTH_DOUBT**2)).exp()
        return doubt * (drawn @ lips + between @ unlike) / (drawn + between).sum(1).clamp(min=1).sqrt()

    shapes = torch.cartesian_prod(*map(torch.tensor, _MOUTHS))
    best = shapes[torch.cat([fit(some) for some in shapes.split(256)]).argmax()]
    return complex(*best[:2].tolist()), *_lips(places, best)


def _lips(places: Tensor, shape: Tensor) -> tuple[Tensor, Tensor]:
    across, down, wide, smile, opening = shape
    along = (places.real - across) / wide
    below, taper = places.imag - down + smile * (along**2 - 0.4), (1 - along**2).clamp(min=0) ** 0.6
    whole, between = ((40 * (half * taper - below.abs())).clamp(0, 1) for half in (opening + _LIP, opening))
    return whole - between, between


def _lit_skin(colour: Tensor, skin: Tensor, paints: Tensor) -> Tensor:
    """Light enough for dark features to show, but not so pale that few cut-outs would do."""
    tone, theirs = luma(colour), opponent(paints)
    usual, lightest = tone[skin > 0.5].median() + 0.01, (1.08 * theirs[:, 0].quantile(0.85)).clamp(*_LIGHTEST_SKIN)
    light = ((1.25 * usual).clamp(_DARKEST_SKIN, float(lightest)) / usual).clamp(max=_MOST_LIGHT)
    chroma = light * (colour * (1 + per_channel(_WARMTH, colour)) - tone)
    strength = opponent(chroma).norm(dim=1, keepdim=True)[skin > 0.5].median() + 1e-3
    # Shine is taken off, and the side in shadow is filled in.
    tone = usual * (1 + torch.where(tone > usual, _SHINE, _SHADE) * (tone / usual - 1))
    return light * tone + chroma * (theirs[:, 1:].norm(dim=1).mean().clamp(*_CHROMA) / strength).clamp(max=1.6)


def _muzzle(colour: Tensor, lit: Tensor, eyes: Tensor, area: Tensor) -> list[_Part]:
    """For an animal, or a person who looks away. Its features are its eyes and its darkest spots."""
    tone, side = luma(colour), float(area.sum().sqrt())
    reach = 1.5 * _REACH * side
    spots = _strongest(_dark_spots(tone, reach), area, _SPOT_SHARE, 0.35, reach)
    fur = _Part(lit, (3 * area - 1).clamp(0, 1), HEAD)
    if not len(found := _eyes(tone, eyes, side)):
        return [fur, _Part(_DRAWN * colour, spots, _of(20))]
    rims, irises, pupils, glints = (
        _ellipse(found - offset, 0, radius, radius).amax(0, keepdim=True)
        for offset, radius in ((0, 1), (0, 0.74), (0, 0.42), (-0.3 - 0.32j, 0.2))
    )
    iris = mean_within(colour, (irises - pupils).clamp(min=1e-3), reach / 2)
    # Only a pale iris is drawn, such as a cat's or an owl's.
    pale = luma(iris) > (1.3 * luma(mean_within(colour, pupils + 1e-4, reach / 2))).clamp(min=_PALE_IRIS)
    irises, spots = irises * pale, spots * (found.abs().amin(0) > 1.5)
    each = _of(len(found))
    return [
        fur,
        _Part(_DRAWN * colour, spots, _of(16)),
        _Part(0.2 * colour, rims, each),
        _Part(iris * (0.6 / (luma(iris) + 0.05)).clamp(1, 2), irises, each),
        _Part(0.2 * colour, pupils * pale, each),
        _Part(per_channel(_SCLERA, lit).expand_as(lit), glints, each),
    ]


def _eyes(tone: Tensor, eyes: Tensor, side: float) -> Tensor:
    """`[eyes, 1, H, W]`: places in the radii of up to two dark, round spots, where eyes are likely."""
    radii, places, level = [side * each for each in _EYE_RADII], pixel_places(size_of(tone)), (tone + 0.03).sqrt()
    darker = torch.cat([_darker_than_around(level, radius) for radius in radii])
    score, found = darker * (eyes - _EYE_EDGE).clamp(min=0), [places[:0]]
    blobs = torch.from_numpy(ndimage.label((eyes > eyes.max() * 0.6).numpy())[0])
    score = score * (blobs > 0)
    least = max(_LEAST_EYE, 0.25 * float(score.max()))
    while len(found) < 3 and score.max() > least:
        size, place = divmod(int(score.argmax()), places.numel())
        found.append((places - places.flatten()[place]) / radii[size])
        score = score * (found[-1].abs() > max(3.5, 0.25 * side / radii[size]))
        score = score * (blobs != blobs.flatten()[place])
        score[size + 2 :], score[: max(size - 1, 0)] = 0, 0  # the other is about as large
    return torch.cat(found)


def _darker_than_around(tone: Tensor, radius: float) -> Tensor:
    """Than nearly every side, so that neither an edge nor a line counts."""
    soft, reach, (height, width) = blur(tone, 0.5 * radius), math.ceil(1.6 * radius), size_of(tone)
    padded, sides = F.pad(soft, [reach] * 4, "replicate"), (cmath.rect(reach, turn * math.tau / 8) for turn in range(8))
    corners = [(reach + round(side.imag), reach + round(side.real)) for side in sides]
    around = torch.cat([padded[..., y : y + height, x : x + width] for y, x in corners])
    return around.topk(3, 0, largest=False).values.mean(0, keepdim=True) - soft


def _around(mask: Tensor, reach: float) -> Tensor:
    return (2.5 * blur(mask, reach / 4)).clamp(max=1)


def _calmed(skin: Tensor, features: Tensor, reach: float) -> Tensor:
    """With its features painted out, and its shadows deepened."""
    near = _around(features, reach)
    skin = torch.lerp(skin, mean_within(skin, 1.001 - near, reach), near)
    tone = luma(skin)
    return skin * (1 + _MODELLING * ((tone - blur(tone, 3 * reach)) / (tone + 0.1)).clamp(-0.4, 0.1))


def _ellipse(places: Tensor, down: float, wide: float, tall: float) -> Tensor:
    return (5.5 - 5 * torch.hypot(places.real / wide, (places.imag - down) / tall)).clamp(0, 1)


def _dark_spots(tone: Tensor, reach: float) -> Tensor:
    """A closing fills what is small and dark, and leaves the edge of a broad shadow alone."""
    fine = blur(tone, reach / 8)
    closed = torch.from_numpy(ndimage.grey_closing(fine[0, 0].numpy(), round(2 * reach) + 1))
    return (closed - fine) / (closed + 0.1)


def _strongest(score: Tensor, where: Tensor, share: float, least: float, reach: float) -> Tensor:
    """A mask of that share of an area which scores highest, and at least `least`. It has no line too fine to cut."""
    score = blur(score, reach / 5) * where
    level = score[where >= where.max() / 2].quantile(1 - share).clamp(min=least)
    return (4 * blur((score > level).float(), reach / 6) - 1.5).clamp(0, 1)
