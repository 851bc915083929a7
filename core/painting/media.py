"""The media that ship with a trained artist."""

from PIL import Image
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import opaque, shrink, side_by_side, to_image
from ..runtime.errors import AtelierError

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
        curvature=0.3, taper=0.85, swell=0.3, min_opacity=0.9, fade=0, palette="#16141c",
        grain=0.15, key=0.7, distance=0.4, goal="style", wilfulness=0.7,
    ),
    "dabs": Medium(
        strokes=14000, passes=6, broadest=1.2, finest=0.34, pressure=1.12, shortest=1, longest=1.5,
        curvature=0.1, taper=0.1, swell=0.05, min_opacity=0.9, fade=0, key=0.3, broken_colour=1,
        palette="#faf4e0 #d4ccdc #f4d468 #f0bc98 #e8883c #c83c30 #b88060 #6c3c34 "
        "#a4b860 #487850 #a8d0e0 #6890c8 #3c5498 #a08cac #284444 #201c34",
        texture="bristle", streaks=0.12, fray=0.2, dryness=0.1, relief=0.3, distance=0.45, goal="style",
        wilfulness=0.5,
    ),
    "flat": Medium(),
}  # fmt: skip

DEFAULT_MEDIUM = "oil"


def medium_named(name: str) -> Medium:
    if (name := name.strip().lower()) not in MEDIA:
        raise AtelierError(f"There is no medium {name[:40]!r}: choose from {', '.join(MEDIA)}.")
    return MEDIA[name]


def palette_of(pictures: Tensor, count: int) -> str:
    """The `count` colours that best stand for some pictures, as a medium's palette."""
    together = to_image(side_by_side(list(shrink(opaque(pictures), 192).split(1))))
    reduced = together.quantize(count, Image.Quantize.MAXCOVERAGE, kmeans=8).convert("RGB")
    return " ".join("#{:02x}{:02x}{:02x}".format(*colour) for _, colour in reduced.getcolors() or ())  # type: ignore[misc]
