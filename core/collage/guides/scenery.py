"""Plain shapes that scenes need and the drawings lack."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw


def _disc(colour: str, _: np.random.Generator) -> Image.Image:
    image = Image.new("RGBA", (200, 200))
    ImageDraw.Draw(image).ellipse((0, 0, 199, 199), colour)
    return image


def _peak(colour: str, rng: np.random.Generator) -> Image.Image:
    image, top = Image.new("RGBA", (340, 200)), rng.uniform(150, 190)
    draw, left, right = ImageDraw.Draw(image), 0.62 * top, top + 0.38 * (340 - top)
    draw.polygon([(0, 200), (top, 0), (340, 200)], colour)
    draw.polygon([(top - 20, 200), (top, 0), (340, 200)], tuple(part * 2 // 3 for part in ImageColor.getrgb(colour)))
    draw.polygon([(left, 76), (top, 0), (right, 76), (top + 24, 62), (top, 90), (top - 26, 62)], "white")
    return image


def _block(colour: str, rng: np.random.Generator) -> Image.Image:
    """A tower with lit windows."""
    image = Image.new("RGBA", (100, 300), colour)
    for top in range(22, 290, 40):
        for left in (18, 58):
            if rng.random() < 0.75:
                ImageDraw.Draw(image).rectangle((left, top, left + 24, top + 22), "#fcd850")
    return image


def _fall(colour: str, rng: np.random.Generator) -> Image.Image:
    image = Image.new("RGBA", (150, 300))
    ImageDraw.Draw(image).polygon([(25, 0), (125, 0), (145, 300), (5, 300)], colour)
    for x in (40, 75, 110):
        ImageDraw.Draw(image).line((x, rng.uniform(0, 60), 75 + 1.4 * (x - 75), 300), "white", 16)
    return image


SHAPES = {"fall": _fall, "disc": _disc, "peak": _peak, "block": _block}
