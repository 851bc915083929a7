"""A doodle to try as a collage's guide."""

import numpy as np
from PIL import Image, ImageDraw

_SIDE = 512  # px, which the points below are in
_FISH = (
    ((40, 258), (90, 150), (250, 110), (372, 246)),  # the back
    ((40, 258), (100, 380), (260, 390), (372, 272)),  # the belly
    ((372, 246), (410, 200), (440, 160), (480, 146)),
    ((480, 146), (450, 230), (450, 290), (482, 372)),  # the tail's edge
    ((482, 372), (440, 356), (410, 316), (372, 272)),
    ((170, 160), (200, 100), (260, 84), (300, 92)),  # the fin
    ((300, 92), (284, 130), (290, 160), (304, 190)),
    ((160, 205), (186, 240), (186, 280), (158, 312)),  # the gill
)


def doodle() -> Image.Image:
    """A fish, in black lines on white."""
    image, t = Image.new("RGB", (2 * _SIDE,) * 2, "white"), np.linspace(0, 1, 40)[:, None]
    bezier, draw = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]), ImageDraw.Draw(image)
    for curve in _FISH:
        draw.line((2 * bezier @ np.array(curve)).ravel().tolist(), "black", 11, joint="curve")
    draw.circle((2 * 114, 2 * 236), 26, "black")
    return image.reduce(2)
