"""A medium's palette, taken from pictures."""

from PIL import Image
from torch import Tensor

from ..imaging.pictures import opaque, shrink, side_by_side, to_image


def palette_of(pictures: Tensor, count: int) -> str:
    """The `count` colours that best stand for some pictures, as a medium's palette."""
    together = to_image(side_by_side(list(shrink(opaque(pictures), 192).split(1))))
    reduced = together.quantize(count, Image.Quantize.MAXCOVERAGE, kmeans=8).convert("RGB")
    return " ".join("#{:02x}{:02x}{:02x}".format(*colour) for _, colour in reduced.getcolors() or ())  # type: ignore[misc]
