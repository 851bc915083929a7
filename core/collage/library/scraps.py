"""The built-in scraps: painted and printed papers, torn or cut."""

import functools
import itertools
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont
from scipy import ndimage

from ...artwork import Cutout
from . import tearing
from .cutouts import trimmed

_SIDE = 420  # px
# Each paper is its first paint, brushed over with its second. A patch can be darkened, so most are light.
_PAINTS = {
    "scarlet": ("#e2402c", "#f2703f"), "crimson": ("#bf2437", "#e04a45"), "wine": ("#872a3a", "#ad4448"),
    "coral": ("#f07a66", "#f9a58a"), "pink": ("#f5a9b4", "#fcd3cd"), "rose": ("#e35f8d", "#f293a9"),
    "orange": ("#f0802a", "#f9ab3e"), "rust": ("#bd5c2b", "#dd853f"), "apricot": ("#f4b072", "#fbd09a"),
    "blush": ("#eebb9f", "#f9dac2"), "clay": ("#cf9374", "#e6b293"), "sienna": ("#9b6240", "#bf8655"),
    "umber": ("#63432f", "#8a6242"), "ochre": ("#d9a03c", "#efc462"), "yellow": ("#fac32b", "#fee066"),
    "lemon": ("#f6e27a", "#fdf3b5"), "sand": ("#dcc49a", "#f0e0bd"), "lime": ("#a9c73f", "#d5df6a"),
    "leaf": ("#5ea545", "#97c653"), "pine": ("#27714a", "#4f9a58"), "olive": ("#7f8540", "#a9a85a"),
    "sage": ("#a3bf9a", "#cfdfbd"), "teal": ("#21989a", "#5cc1b0"), "ice": ("#b5dde8", "#e2f3f2"),
    "mist": ("#c3d4e8", "#e0eaf6"), "mint": ("#9ccfbe", "#c6e6d8"),
    "sky": ("#6db8e8", "#a8daf3"), "azure": ("#3f95dc", "#74bcec"), "cornflower": ("#86b4ec", "#b4d2f4"),
    "ultramarine": ("#2a52ac", "#4674c8"), "cobalt": ("#2b74c8", "#4fa3e0"), "navy": ("#233a78", "#38609f"),
    "slate": ("#70879c", "#9db0bf"), "violet": ("#7650a8", "#a078c6"), "lilac": ("#b9a3d8", "#dccbe9"),
    "white": ("#e9e6de", "#fffefa"), "chalk": ("#dfe5ea", "#fbfdff"), "grey": ("#aeaba6", "#d2cfc8"),
    "cream": ("#f0e4c8", "#fbf5e2"), "dove": ("#c9cacd", "#e2e2e2"), "pewter": ("#84868b", "#a3a4a6"),
    "tan": ("#cfa068", "#e4bf8c"), "bark": ("#7d5236", "#9c6c46"), "charcoal": ("#46454a", "#69676a"),
    "melon": ("#ee5560", "#f8808a"), "emerald": ("#2f9450", "#55b46a"), "black": ("#17161a", "#302d30"),
}  # fmt: skip
# An outline, its height over its width, and whether it is torn.
_SHAPES: tuple[tuple[Callable[[np.random.Generator], np.ndarray], float, bool], ...] = (
    (functools.partial(tearing.polygon, 5), 0.75, True),
    (tearing.leaf, 0.42, False),
    (tearing.oval, 0.9, False),
    (functools.partial(tearing.polygon, 4), 0.24, True),
    (functools.partial(tearing.polygon, 3), 0.6, False),
    (functools.partial(tearing.polygon, 4), 0.55, True),
    (tearing.leaf, 0.2, False),
)
_EACH = 3  # shapes of each paper
_IN_EVERY_SHAPE = ("black", "white")  # since eyes and lines are made of them
_PRINTED = 0.3  # the share of papers with a pattern
_TEXT = (
    "the morning tide brought in three small boats and a fair wind from the west so that by noon the whole "
    "town had come down to the harbour with baskets of pears plums and bread to hear what news there was "
)


@functools.cache
def built_in() -> tuple[Cutout, ...]:
    rng = np.random.default_rng(7)
    shapes, cutouts = itertools.cycle(_SHAPES), []
    for name, paints in _PAINTS.items():
        for number in range(1, 1 + (len(_SHAPES) if name in _IN_EVERY_SHAPE else _EACH)):
            outline, aspect, torn = next(shapes)
            paper = _painted(paints, round(_SIDE * aspect), rng)
            if name != "black" and rng.random() < _PRINTED:
                _print_on(paper, paints, rng)
            piece = tearing.cut_to(paper, outline(rng), torn, rng)
            cutouts.append(Cutout(f"{name}-{number}", trimmed(piece) or piece))
    return tuple(cutouts)


@functools.cache
def brush_marks() -> np.ndarray:
    """How much of a second paint shows on one large sheet: noise that is drawn out along the paper."""
    rng = np.random.default_rng(7)

    def noise(across: float, along: float) -> np.ndarray:
        spectrum = np.fft.rfft2(rng.standard_normal((2 * _SIDE,) * 2))
        field = np.fft.irfft2(ndimage.fourier_gaussian(spectrum, (across, along), 2 * _SIDE))
        return (field / field.std()).astype(np.float32)

    y, x = np.indices((2 * _SIDE,) * 2)
    sweep = [y + 7 * noise(70, 90), x]  # an arm moves in arcs
    strokes, bristles = (
        ndimage.map_coordinates(each, sweep, order=1, mode="grid-wrap")
        for each in (noise(17, 46), noise(0.8, 16) + noise(2.4, 30))
    )
    tooth = noise(0.8, 0.8)
    # The second paint runs dry at the end of a stroke, where it catches only on bristles and on the tooth.
    marks = 0.75 / (1 + np.exp(-3 * strokes - 0.8 * bristles - 1.1 * tooth)) + 0.12 * noise(24, 30)
    marks[noise(2.2, 2.2) > 2.9] = 1.4  # spatter
    return marks + 0.07 * (bristles + tooth)


def _painted(paints: tuple[str, str], height: int, rng: np.random.Generator) -> Image.Image:
    top, left = rng.integers(_SIDE, size=2)
    first, second = np.array([ImageColor.getrgb(paint) for paint in paints], np.float32)
    colour = first + (second - first) * brush_marks()[top : top + height, left : left + _SIDE, None]
    return Image.fromarray(colour.clip(0, 255).astype(np.uint8))


def _print_on(paper: Image.Image, paints: tuple[str, str], rng: np.random.Generator) -> None:
    """Lines of type, dots or stripes, in a shade of the paper's own colour so that it keeps its hue."""
    plate = Image.new("L", (2 * paper.width, 2 * paper.height))
    draw, pattern, pitch = ImageDraw.Draw(plate), rng.choice(["type", "type", "dots", "stripes"]), 62
    for row, y in enumerate(range(0, plate.height + pitch, pitch)):
        if pattern == "type":  # small enough to be a texture, even on a large piece
            for line in (y, y + pitch // 2):
                start = rng.integers(len(_TEXT) - 80)
                draw.text((-20, line), _TEXT[start : start + 80], 170, ImageFont.load_default(27))
        elif pattern == "stripes":
            draw.line((0, y, plate.width, y), 150, 13)
        else:
            for x in range(row % 2 * pitch // 2, plate.width + pitch, pitch):
                draw.circle((x, y), rng.uniform(9, 13), 190)
    shade = tuple(round(0.5 * part) for part in ImageColor.getrgb(paints[0]))
    paper.paste(shade if pattern == "type" else _lighter(paints[1]), mask=plate.reduce(2))


def _lighter(paint: str) -> tuple[int, ...]:
    return tuple((part + 255) // 2 for part in ImageColor.getrgb(paint))
