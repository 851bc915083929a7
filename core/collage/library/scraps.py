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
    "sky": ("#6db8e8", "#a8daf3"), "azure": ("#3f95dc", "#74bcec"), "cornflower": ("#86b4ec", "#b4d2f4"),
    "ultramarine": ("#2a52ac", "#4674c8"), "cobalt": ("#2b74c8", "#4fa3e0"), "navy": ("#233a78", "#38609f"),
    "slate": ("#70879c", "#9db0bf"), "violet": ("#7650a8", "#a078c6"), "lilac": ("#b9a3d8", "#dccbe9"),
    "white": ("#f1ede2", "#fffefa"), "chalk": ("#e9ecee", "#ffffff"), "grey": ("#aeaba6", "#d2cfc8"),
    "charcoal": ("#46454a", "#69676a"), "black": ("#17161a", "#302d30"),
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
_PRINTED = 0.3  # the share of papers with a pattern
_TEXT = (
    "the morning tide brought in three small boats and a fair wind from the west so that by noon the whole "
    "town had come down to the harbour with baskets of pears plums and bread to hear what news there was "
)


@functools.cache
def built_in() -> tuple[Cutout, ...]:
    rng = np.random.default_rng(7)
    brush, shapes, cutouts = _Brush(rng), itertools.cycle(_SHAPES), []
    for name, paints in _PAINTS.items():
        # Eyes and lines are made of black, so that comes in every shape.
        for number in range(1, 1 + (len(_SHAPES) if name == "black" else _EACH)):
            outline, aspect, torn = next(shapes)
            paper = brush.paint(paints, round(_SIDE * aspect))
            if name != "black" and rng.random() < _PRINTED:
                _print_on(paper, paints, rng)
            piece = tearing.cut_to(paper, outline(rng), torn, rng)
            cutouts.append(Cutout(f"{name}-{number}", trimmed(piece) or piece))
    return tuple(cutouts)


class _Brush:
    """Brush marks are noise that is drawn out along the paper. Each paper takes a window on one large sheet."""

    def __init__(self, rng: np.random.Generator) -> None:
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
        self._second = 0.75 / (1 + np.exp(-3 * strokes - 0.8 * bristles - 1.1 * tooth)) + 0.12 * noise(24, 30)
        self._second[noise(2.2, 2.2) > 2.9] = 1.4  # spatter
        self._light, self._rng = 1 + 0.012 * bristles + 0.011 * tooth, rng

    def paint(self, paints: tuple[str, str], height: int) -> Image.Image:
        top, left = self._rng.integers(_SIDE, size=2)
        window = np.s_[top : top + height, left : left + _SIDE, None]
        first, second = np.array([ImageColor.getrgb(paint) for paint in paints], np.float32)
        colour = (first + (second - first) * self._second[window]) * self._light[window]
        return Image.fromarray(colour.clip(0, 255).astype(np.uint8))


def _print_on(paper: Image.Image, paints: tuple[str, str], rng: np.random.Generator) -> None:
    """Lines of type, dots or stripes, in a shade of the paper's own colour so that it keeps its hue."""
    plate = Image.new("L", (2 * paper.width, 2 * paper.height))
    draw, pattern, pitch = ImageDraw.Draw(plate), rng.choice(["type", "type", "dots", "stripes"]), 62
    for row, y in enumerate(range(0, plate.height + pitch, pitch)):
        if pattern == "type":
            start = rng.integers(len(_TEXT) - 45)
            draw.text((-20, y), _TEXT[start : start + 45], 170, ImageFont.load_default(50), stroke_width=1)
        elif pattern == "stripes":
            draw.line((0, y, plate.width, y), 150, 13)
        else:
            for x in range(row % 2 * pitch // 2, plate.width + pitch, pitch):
                draw.circle((x, y), rng.uniform(9, 13), 190)
    shade = tuple(round(0.5 * part) for part in ImageColor.getrgb(paints[0]))
    paper.paste(shade if pattern == "type" else _lighter(paints[1]), mask=plate.reduce(2))


def _lighter(paint: str) -> tuple[int, ...]:
    return tuple((part + 255) // 2 for part in ImageColor.getrgb(paint))
