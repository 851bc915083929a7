"""A guide of one figure, posed from a built-in drawing."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps

from ...imaging.pictures import Size, blur, from_image, luma, resize, scaled, size_of
from .drawings import drawing
from .guide import Guide
from .places import IN_THE_SKY, PLACES
from .reading import Reading, Thing

_FILL = 0.88  # the share of the canvas that a figure spans
_LEAN, _STRETCH = 6.0, 0.07  # how far a pose varies: degrees, and a share of its height
_DRIFT, _LIGHT, _VIVID, _SHADOWS = 0.045, 0.45, 1.15, 0.25  # gains on colour noise, modelling, chroma and darks
_COMPANION = 0.42  # the size of a second thing beside the subject


def figure(reading: Reading, canvas: Size, rng: np.random.Generator) -> Guide:
    assert reading.subject
    side = 2 * max(canvas)
    sheet = Image.new("RGBA", (2 * side, 2 * side))
    stand(sheet, _posed(reading.subject, rng), side, 1.5 * side, side)
    for thing in reading.others[:1]:
        if thing.word not in PLACES and thing.word != reading.subject.word:
            foot = side * (0.75 if thing.word in IN_THE_SKY else 1.55)
            stand(sheet, _posed(thing, rng), side * rng.choice([0.55, 1.45]), foot, _COMPANION * side)
    framed = ImageOps.contain(sheet.crop(sheet.getbbox()), scaled(canvas, _FILL)[::-1])
    whole = Image.new("RGBA", canvas[::-1])
    whole.paste(framed, ((whole.width - framed.width) // 2, (whole.height - framed.height) // 2))
    colour, alpha = from_image(whole).split([3, 1], 1)
    guide = Guide.of(colour, (2 * alpha - 0.5).clamp(0, 1))
    return enlivened(guide, _VIVID, rng)


def enlivened(guide: Guide, vividness: float, rng: np.random.Generator) -> Guide:
    """A drawing's flat paint would draw one cut-out over and over. Light from above and drifts of colour draw many."""
    canvas, body = size_of(guide.alpha), blur(guide.alpha, max(size_of(guide.alpha)) / 22)
    slope = F.pad(body.diff(dim=2), (0, 0, 0, 1)) * max(canvas) / 22
    drifts = resize(torch.from_numpy(rng.normal(0, _DRIFT, (1, 3, 9, 9))).float(), canvas, "bicubic")
    tone = luma(guide.colour)
    colour = torch.lerp(tone, guide.colour, vividness) * (
        1 + _LIGHT * slope + _SHADOWS * (1 - tone) * (1 - guide.focus)
    )
    chroma = (guide.colour - tone).abs().amax(1, keepdim=True)
    return guide._replace(colour=(colour + drifts * (4 * chroma).clamp(0.2, 1)).clamp(0, 1))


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
