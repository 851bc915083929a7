"""The media that ship with a trained artist: five that imitate real ones, and the invented styles."""

from ..artwork import Medium
from ..runtime.errors import AtelierError
from ..runtime.settings import british
from .styles import STYLES

_TRADITIONAL = {
    "oil": Medium(
        strokes=2400, passes=5, broadest=1.6, finest=0.16, underpainting=True, emphasis=1, goal="likeness",
        pressure=1.7, shortest=1.5, longest=6, curvature=0.2, taper=0.08, swell=0.18, softness=0.25,
        min_opacity=0.92, fade=0.1, impasto=1, broken_colour=0.45,
        blunt=2.6, texture="marks", streaks=0.04, mixing=0.7, fray=0.08, dryness=0.14, relief=0.22,
        support="canvas", grain=0.4, resolution=1600,
    ),
    "watercolour": Medium(
        strokes=1500, passes=4, broadest=1.35, finest=0.15, ground="#fbf8f0", emphasis=1, margin=0.17, key=0.45,
        goal="likeness", pressure=2.2, shortest=1.6, longest=7, curvature=0.4, taper=0.5, swell=0.5, softness=0.7,
        min_opacity=0.9, fade=0, broken_colour=0.55,
        compositor="glaze", streaks=0.28, rim=0.55, support="paper", grain=0.4, resolution=1024,
    ),
    "ink": Medium(
        strokes=9000, passes=7, broadest=0.13, finest=0.085, emphasis=0.55, key=0.6, distance=0.4, goal="style",
        pressure=2.6, shortest=7, longest=26, curvature=0.3, taper=0.85, swell=0.3, min_opacity=0.9, fade=0,
        palette="#16141c", wilfulness=0.7, support="paper", grain=0.15, resolution=2048,
    ),
    "dabs": Medium(
        strokes=11000, passes=6, broadest=1.2, finest=0.34, emphasis=0.7, key=0.3, distance=0.45, goal="style",
        pressure=1.12, shortest=1, longest=1.5, curvature=0.1, taper=0.1, swell=0.05, min_opacity=0.9, fade=0,
        palette="#faf4e0 #d4ccdc #f4d468 #f0bc98 #e8883c #c83c30 #b88060 #6c3c34 "
        "#a4b860 #487850 #a8d0e0 #6890c8 #3c5498 #a08cac #8c7468 #201c34",
        broken_colour=1, wilfulness=0.5,
        texture="bristle", streaks=0.12, fray=0.2, dryness=0.1, relief=0.15, resolution=1600,
    ),
    "flat": Medium(),
}  # fmt: skip
MEDIA = {name: medium.but(family=name) for name, medium in (_TRADITIONAL | STYLES).items()}
TRADITIONAL = tuple(_TRADITIONAL)
DEFAULT_MEDIUM = "oil"
CLASSIC = "classic"  # the paper's hard-coded technique, which paints in any medium
NEW = "new"  # a medium that is made up for a training


def medium_named(name: str) -> Medium:
    if (name := british(name)) not in MEDIA:
        raise AtelierError(f"There is no medium {name[:40]!r}: choose from {', '.join(MEDIA)}.")
    return MEDIA[name]


def shipped_name(medium: Medium) -> str:
    """The medium's name if it is a shipped one, unchanged. Otherwise it is empty."""
    return medium.family if MEDIA.get(medium.family) == medium else ""
