"""Plain shapes that scenes need and the drawings lack."""

import itertools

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


def _rain(colour: str, rng: np.random.Generator) -> Image.Image:
    image = Image.new("RGBA", (540, 300))
    for x, y in np.mgrid[30:540:80, 0:270:90].reshape(2, -1).T + rng.uniform(0, 40, (21, 2)):
        ImageDraw.Draw(image).line((x, y, x - 12, y + 36), colour, 6)
    return image


def _bunting(colour: str, _: np.random.Generator) -> Image.Image:
    image = Image.new("RGBA", (540, 300))
    for x, paint in zip(range(0, 540, 60), itertools.cycle((colour, "#fac32b", "#f4f1ea", "#27714a"))):
        left, right = (205 + 45 * np.sin(np.pi * each / 540) for each in (x, x + 60))
        ImageDraw.Draw(image).polygon([(x, left), (x + 60, right), (x + 30, (left + right) / 2 + 48)], paint)
    return image


def _aurora(colour: str, rng: np.random.Generator) -> Image.Image:
    image, phase = Image.new("RGBA", (540, 300)), rng.uniform(0, 6)
    for x in range(10, 540, 20):
        foot = 220 + 50 * np.sin(x / 70 + phase)
        ImageDraw.Draw(image).line((x, foot, x + 20, foot - rng.uniform(130, 170)), "#a078c6", 15)
        ImageDraw.Draw(image).line((x, foot, x + 13, foot - rng.uniform(80, 110)), colour, 20)
    return image


SHAPES = {
    "aurora": _aurora, "block": _block, "bunting": _bunting, "disc": _disc, "fall": _fall, "peak": _peak, "rain": _rain,
}  # fmt: skip
