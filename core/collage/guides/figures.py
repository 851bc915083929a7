"""A guide of one figure, posed from a built-in drawing, with what the prompt puts beside it."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from ...imaging.pictures import Size, blur, from_image, luma, resize, scaled, size_of
from .drawings import drawing, either_way, variant
from .guide import WHITEST, Guide
from .places import PLACES
from .reading import Link, Reading, Thing

_FILL = 0.88  # the share of the canvas that a figure spans
_LEAN, _STRETCH = 4.0, 0.06  # how far a pose varies: degrees, and a share of its height
_DRIFT, _LIGHT, _VIVID, _SHADOWS = 0.025, 0.35, 1.05, 0.2  # gains on colour noise, modelling, chroma and darks
_SIDE = 480  # px of a subject, while its companions are put around it


class _Spot(NamedTuple):
    """Where a companion goes. Places are in the subject's widths and heights, from the middle of its foot."""

    across: tuple[float, ...]
    down: float
    anchor: float | None  # the point of the companion that goes there: 0 is its top, 1 its foot, and None its surface
    size: float  # in the subject's long sides
    in_front: bool = False


_SPOTS: dict[Link, _Spot] = {
    "beside": _Spot((0.72,), 0.02, 1, 0.5, in_front=True),
    "on": _Spot((0,), -0.03, None, 1.05),
    "in": _Spot((0,), -0.2, None, 1.0, in_front=True),
    "over": _Spot((0,), -0.02, 0, 0.62),
    "under": _Spot((0.12,), 0, 1, 1.6),
    "among": _Spot((-0.55, 0.55), 0.02, 1, 0.8),
}
_SLIMMEST = 0.7  # the least width that a subject is given room for, in its long sides
_BROAD = 0.4  # of its greatest width
_HEAP = ((0, 0.24, 0.5), (-0.25, 0, 0.5), (0.25, 0, 0.5))
_BUNCH, _PAIR = ((-0.52, 0, 0.66), (0.52, 0, 0.72), (0, 0, 1.15)), ((0.36, 0.16, 0.8), (-0.22, 0, 1))
_ALOFT, _SHELTER = _Spot((0.85,), -1.0, 0.75, 0.42), _Spot((0.1,), -0.95, 0.6, 0.9)
_ON_A_STRING = {"kite", "balloon"}
_SHELTERS, _FLAT = ("umbrella", "parasol"), 1.8
_BLOWN = {"trumpet", "flute", "saxophone", "horn", "bugle", "clarinet", "trombone", "recorder", "whistle", "pipe"}
_EMBRACED = {"cello", "guitar", "banjo", "ukulele", "lute", "violin", "accordion", "drum", "book", "newspaper", "map"}
_HELD, _PAW, _TILT = 0.5, 0.05, 24  # in the subject's long sides; and the degrees that an instrument leans
_BLACK, _KEYLINE = 60, 19  # the level of an eye; px
_FRONTAL = 0.8  # how much of a head its mirror image covers, if it faces us
_RIDDEN = {"bicycle", "bike", "horse", "motorcycle", "scooter", "camel", "donkey", "chair", "armchair", "bench", "sofa"}


def figure(reading: Reading, canvas: Size, rng: np.random.Generator) -> Guide:
    assert reading.subject
    framed = ImageOps.contain(group(reading.subject, reading.others, rng), scaled(canvas, _FILL)[::-1])
    whole = Image.new("RGBA", canvas[::-1])
    whole.paste(framed, ((whole.width - framed.width) // 2, (whole.height - framed.height) // 2))
    colour, alpha = from_image(whole).split([3, 1], 1)
    guide = Guide.of(colour, (2 * alpha - 0.5).clamp(0, 1))
    return enlivened(guide, _VIVID, rng)


def stands(reading: Reading) -> bool:
    assert reading.subject
    aloft = reading.subject.word.startswith(("flying ", "leaping ")) or reading.subject.word.endswith(" face")
    return not aloft and reading.subject.kind in ("walker", "small", "landmark")


def group(subject: Thing, others: list[Thing], rng: np.random.Generator) -> Image.Image:
    """The subject with its first two companions, as RGBA. It faces the first."""
    if others and others[0].link in ("holding", "eating"):
        subject = subject._replace(word=variant(subject.word, "sitting {}"))
    sheet = Image.new("RGBA", (5 * _SIDE,) * 2)
    middle, foot, side = 2.5 * _SIDE, 3 * _SIDE, -1
    for across, up, size in _copies(subject, others):
        stand(sheet, _posed(subject, rng), middle + across * _SIDE, foot - up * _SIDE, size * _SIDE)
    left, top, right, _ = sheet.getbbox() or (0, 0, 0, 0)
    crown = np.asarray(sheet)[top : top + (foot - top) // 8, :, 3].nonzero()[1].mean()
    for thing in [each for each in others if each.word not in (*PLACES, subject.word)][:2]:
        image, layer, side = _posed(thing, rng), Image.new("RGBA", sheet.size), -side
        if thing.kind == "hat":
            stand(sheet, image, crown, top + 0.14 * _SIDE, 0.36 * _SIDE)
            continue
        if thing.link in ("holding", "eating") and thing.kind != "sky" and thing.word not in _SHELTERS:
            _hand(sheet, thing, image)
            continue
        spot = _spot(subject, thing, image)
        tall = spot.size * _SIDE * image.height / max(image.size)
        anchor = _surface(image) if spot.anchor is None else spot.anchor
        for across in spot.across:
            x, y = middle + side * across * max(right - left, _SLIMMEST * _SIDE), foot + spot.down * (foot - top)
            if spot is _ALOFT and thing.word in _ON_A_STRING:
                hand = right - 5, int(np.asarray(sheet)[:, right - 5, 3].argmax())
                ImageDraw.Draw(layer).line((*hand, x, y - tall / 3), "#63432f", _SIDE // 50)
            stand(layer, image, x, y + (1 - anchor) * tall, spot.size * _SIDE)
        sheet = Image.alpha_composite(*((sheet, layer) if spot.in_front else (layer, sheet)))
    return either_way(sheet.crop(sheet.getbbox()), rng)


def _hand(sheet: Image.Image, thing: Thing, image: Image.Image) -> None:
    """Put a thing at the subject's mouth, across its body or at its side, with a paw on it."""
    left, top, right, foot = sheet.getbbox() or (0, 0, 0, 0)
    pixels, tall = np.asarray(sheet.crop((left, top, right, foot))), foot - top
    solid = pixels[..., 3] > 127
    head, chest = solid[: tall * 2 // 5], solid[tall // 2 : tall * 3 // 4].nonzero()[1]
    columns = head.nonzero()[1]
    head = head[:, columns.min() : columns.max() + 1]
    frontal = (head & head[:, ::-1]).sum() > _FRONTAL * head.sum()
    eyes = (solid & (pixels[..., :3].max(2) < _BLACK))[: tall * 3 // 5].nonzero()[0]
    row = int(np.clip(np.median(eyes) if len(eyes) else 0, 0.14 * tall, 0.5 * tall) + 0.07 * tall)
    lips = solid[row].nonzero()[0] if solid[row].any() else columns
    mouth = (lips.mean() if frontal and thing.link != "eating" else lips.max() - 0.03 * tall), row
    size, front = _HELD * _SIDE, np.quantile(chest, 0.97) if len(chest) else mouth[0]
    fur = np.median(pixels[solid][:, :3], 0)
    if thing.word in _EMBRACED:
        if image.height > 1.4 * image.width:
            image, size = image.rotate(-_TILT, Image.Resampling.BICUBIC, expand=True), 1.75 * size
        x, y = (
            (max(mouth[0] + 0.08 * size, front - 0.5 * size * image.width / image.height) if frontal else front),
            0.64 * tall,
        )
        paws = [(x + way * 0.3 * min(size, size * image.width / image.height), y + 0.04 * size) for way in (-1, 1)]
    elif thing.word in _BLOWN or thing.link == "eating":
        # Its thin end is at the lips.
        across = np.asarray(image)[..., 3].sum(0, dtype=float)
        image = (
            ImageOps.mirror(image) if across[: len(across) // 3].sum() > across[-len(across) // 3 :].sum() else image
        )
        scale, tip = size / max(image.size), np.asarray(image)[:, : image.width // 12 + 1, 3].sum(1).argmax()
        x, y = mouth[0] + 0.48 * scale * image.width, mouth[1] + scale * (image.height / 2 - tip)
        paws = []
    else:
        x, y = front + 0.3 * size * image.width / max(image.size), 0.6 * tall
        paws = [(front - 0.04 * size, y)]
    held = Image.new("RGBA", sheet.size)
    stand(held, image, left + x, top + y + size * image.height / max(image.size) / 2, size)
    if thing.word in _EMBRACED:  # its shadow on the body parts the two, which may be of one colour
        shadow = ndimage.maximum_filter(np.asarray(held)[..., 3], _KEYLINE) & np.asarray(sheet)[..., 3]
        sheet.paste((*(0.3 * fur).astype(int).tolist(), 255), mask=Image.fromarray(shadow))
    sheet.alpha_composite(held)
    for x, y in paws:
        ImageDraw.Draw(sheet).circle((left + x, top + y), _PAW * _SIDE, (*fur.astype(int).tolist(), 255))


def _copies(subject: Thing, others: list[Thing]) -> tuple[tuple[float, float, float], ...]:
    """Across, up and size, for each copy of the subject."""
    if not subject.many:
        return ((0, 0, 1),)
    if others and others[0].link == "in":
        return _HEAP
    return _BUNCH if subject.kind == "plant" else _PAIR


def _surface(image: Image.Image) -> float:
    """How far down a thing is first broad enough to stand on, past any steam, twig or point."""
    widths = np.asarray(image)[..., 3].sum(1)
    return float((widths > _BROAD * widths.max()).argmax() / image.height)


def _spot(subject: Thing, thing: Thing, image: Image.Image) -> _Spot:
    if thing.kind == "sky" and thing.link not in ("on", "over"):
        return _ALOFT
    if thing.word in _SHELTERS:
        return _SHELTER
    if thing.link == "in" and (thing.kind == "plant" or thing.many):
        return _SPOTS["among"]
    if thing.link == "in" and (thing.kind == "landmark" or image.width > 2 * image.height):  # a tree, or a puddle
        return _SPOTS["under" if thing.kind == "landmark" else "on"]
    if thing.link == "on" and subject.kind == "walker" and thing.word in _RIDDEN:
        return _SPOTS["on"]._replace(down=-0.3)
    if thing.link == "on" and image.width > _FLAT * image.height:  # seen from above, as a lily pad or a rug is
        return _SPOTS["on"]._replace(anchor=0.45)
    return _SPOTS[thing.link]


def enlivened(guide: Guide, vividness: float, rng: np.random.Generator) -> Guide:
    """A drawing's flat paint would draw one cut-out over and over. Light from above and drifts of colour draw many."""
    canvas, body = size_of(guide.alpha), blur(guide.alpha, max(size_of(guide.alpha)) / 22)
    slope = F.pad(body.diff(dim=2), (0, 0, 0, 1)) * max(canvas) / 22
    cells = rng.normal(0, _DRIFT, (1, 3, 9, 9)) + rng.normal(0, _DRIFT, (1, 1, 9, 9))
    drifts = resize(torch.from_numpy(cells).float(), canvas, "bicubic")
    tone = luma(guide.colour)
    colour = torch.lerp(tone, guide.colour, vividness) * (
        1 + _LIGHT * slope + _SHADOWS * (1 - tone) * (1 - guide.focus)
    )
    chroma = (guide.colour - tone).abs().amax(1, keepdim=True)
    return guide._replace(colour=(colour + drifts * (4 * chroma).clamp(0.2, 1)).clamp(0, WHITEST))


def _posed(thing: Thing, rng: np.random.Generator) -> Image.Image:
    image = drawing(thing.word, thing.colour, rng)
    size = 3 * image.width, round(3 * image.height * (1 + rng.uniform(-_STRETCH, _STRETCH)))
    image = image.resize(size).rotate(rng.uniform(-_LEAN, _LEAN), Image.Resampling.BICUBIC, expand=True)
    return image.crop(image.getbbox())


def stand(sheet: Image.Image, image: Image.Image, x: float, foot: float, height: float, widest: float = 1.0) -> None:
    """Paste a picture by the middle of its foot. It is `height` tall, unless that makes it too wide."""
    scale = min(height / image.height, widest * height / image.width)
    image = image.resize((max(round(scale * image.width), 1), max(round(scale * image.height), 1)))
    sheet.alpha_composite(image, (round(x - image.width / 2), round(foot - image.height)))
