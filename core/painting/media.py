"""The media that ship with a trained artist."""

from PIL import Image
from torch import Tensor

from ..errors import AtelierError
from ..medium import Medium
from ..pictures import opaque, shrink, side_by_side, to_image

MEDIA = {
    "oil": Medium(
        strokes=3500, passes=6, broadest=1.7, finest=0.21, pressure=1.5, shortest=1.8, longest=6,
        curvature=0.45, taper=0.3, swell=0.25, blunt=1.6, min_opacity=0.92, fade=0, broken_colour=0.3,
        texture="bristle", streaks=0.08, fray=0.35, dryness=0.55, relief=0.4, grain=0.08, goal="style",
    ),
    "watercolour": Medium(
        strokes=2000, passes=6, broadest=2.8, finest=0.17, pressure=1.6, shortest=1.1, longest=5,
        curvature=0.5, taper=0.6, swell=0.4, min_opacity=0.25, max_opacity=0.68, fade=0.35, ground="#fbf8f0",
        broken_colour=0.25, texture="wash", streaks=0.13, fray=0.4, dryness=0.1, rim=0.3, grain=0.35,
        key=0.5, goal="style",
    ),
    "ink": Medium(
        strokes=9000, passes=7, broadest=0.13, finest=0.085, pressure=2.6, shortest=7, longest=26,
        curvature=0.3, taper=0.85, swell=0.3, min_opacity=0.9, fade=0, palette="#16141c", ground="#f6f1e4",
        grain=0.15, key=0.7, distance=0.4, goal="style",
    ),
    "dabs": Medium(
        strokes=12000, passes=6, broadest=0.85, finest=0.38, pressure=1.05, shortest=0.85, longest=1.4,
        curvature=0.1, taper=0.1, swell=0.05, min_opacity=0.9, fade=0, key=0.3, broken_colour=0.35,
        palette="#f8f4e8 #f4d24a #eeb28e #e8802c #c2302e #7a4630 #9dbb56 #2f6b48 "
        "#a5c8e4 #5c94cc #2c4c9c #b096bc #c89a54 #5f8c84 #24443c #1c2038",
        texture="bristle", streaks=0.05, fray=0.2, dryness=0.1, relief=0.35, distance=0.55, goal="style",
    ),
    "flat": Medium(),
}  # fmt: skip

DEFAULT_MEDIUM = "oil"


def medium_named(name: str) -> Medium:
    if name not in MEDIA:
        raise AtelierError(f"There is no medium {name[:40]!r}: choose from {', '.join(MEDIA)}.")
    return MEDIA[name]


def palette_of(pictures: Tensor, count: int) -> str:
    """The `count` colours that best stand for some pictures, as a medium's palette."""
    together = to_image(side_by_side(list(shrink(opaque(pictures), 192).split(1))))
    reduced = together.quantize(count, Image.Quantize.MAXCOVERAGE, kmeans=8).convert("RGB")
    return " ".join("#{:02x}{:02x}{:02x}".format(*colour) for _, colour in reduced.getcolors() or ())  # type: ignore[misc]
