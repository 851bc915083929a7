"""A line chart of a run, as a picture."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from .pictures import from_image


def plot(values: Sequence[float], title: str, steps: int, size: tuple[int, int] = (320, 512)) -> Tensor:
    """The values are spread evenly over the steps."""
    height, width = 2 * size[0], 2 * size[1]  # drawn double, then reduced, for smooth lines
    image = Image.new("RGB", (width, height), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(24)
    left, top, right, bottom = 110, 56, width - 30, height - 50
    draw.text((left, 14), title, "black", font)
    if values := [value for value in values if math.isfinite(value)]:
        low, high = min(values), max(max(values), min(values) + 1e-6)
        for share in (0, 0.5, 1):
            y = bottom + (top - bottom) * share
            draw.line([left, y, right, y], "#dddddd", 2)
            draw.text((left - 10, y), f"{low + (high - low) * share:.3f}", "#555555", font, "rm")
        xs, ys = np.linspace(left, right, len(values)), np.interp(values, (low, high), (bottom, top))
        draw.line(list(zip(xs, ys, strict=True)), "#c2302e", 3, "curve")
    draw.text((right, bottom + 12), f"{steps:,} steps", "#555555", font, "ra")
    return from_image(image.reduce(2))
