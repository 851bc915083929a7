"""What a user can set about a painting."""

from typing import Literal

from ..artwork import Medium
from ..runtime import limits
from ..runtime.settings import ColourText, PaletteText, Settings, seed_setting, setting

LEAST_STROKES = 10  # that are worth laying, unless fewer are asked for
_LOOSE_TO_TIGHT = 10.0  # how many times more strokes the tightest painting has than the loosest


class PaintSettings(Settings):
    strokes: int = setting(
        0, "How many strokes. 0 takes a number that suits the medium, the looseness and the mask.", 0, limits.STROKES
    )
    effort: Literal["instant", "quick", "fine"] = setting(
        "quick", "instant keeps the strokes as the artist lays them; quick and fine refine them."
    )
    seed: int = seed_setting()
    size: int = setting(0, "The picture's long side in px. 0 keeps the subject's size.", 0, limits.SIDE)
    realism: float = setting(1.0, "How literal refining makes the strokes. It is the paper's β.", 0, 8, advanced=True)
    passes: int = setting(0, "Iterations of the artist. 0 takes the medium's own number.", 0, 24, advanced=True)
    broadest: float = setting(1.0, "Scales the first pass's brush.", 0.1, 4, advanced=True)
    finest: float = setting(1.0, "Scales the last pass's brush.", 0.25, 8, advanced=True)
    dirdist: float = setting(0.0, "How much refining also lowers Dirdist to the subject.", 0, 8, advanced=True)
    looseness: float = setting(0.5, "0 is tight and detailed. 1 is a sketch, broad everywhere but on faces.", 0, 1)
    vignette: float = setting(0.0, "Leaves bare ground around the picture, from a thin border to an oval.", 0, 1)
    edge: Literal["brushed", "stencil"] = setting(
        "brushed", "At a mask's edge, whole strokes stop near it, or paint is cut off exactly.", advanced=True
    )
    direction_strength: float = setting(0.8, "How strictly strokes follow a given direction.", 0, 1, advanced=True)
    repaint: bool = setting(
        False, "With an artwork to paint over and a mask, first take out the strokes inside it.", advanced=True
    )
    inks: PaletteText = setting("", "Your own colours in place of the style's, such as 'navy #fa0'.")


class SheetSettings(Settings):
    size: int = setting(384, "Each painting's long side in px.", 128, 1024)
    effort: Literal["instant", "quick"] = setting("quick", "instant is sooner, and rougher than BrushArtist's default.")
    seed: int = seed_setting()


class ReviseSettings(Settings):
    light: float = setting(-1.0, "Where the light comes from, in degrees. 90 is above. -1 keeps it.", -1, 360)
    relief: float = setting(-1.0, "Thickness of the paint under the light. -1 keeps it.", -1, 1)
    grain: float = setting(-1.0, "The tooth of the paper or canvas. -1 keeps it.", -1, 1)
    ground: ColourText = setting("", "The colour of the paper or canvas. Empty keeps it.")
    inks: PaletteText = setting("", "Colours that take the place of the topmost paint's. Empty keeps them.")


class DecodeSettings(Settings):
    strokes: int = setting(
        0, "How many strokes the painting has. 0 takes the artist's number.", 0, limits.STROKES, advanced=True
    )
    size: int = setting(0, "The result's long side in px. 0 keeps the painting's.", 0, limits.SIDE, advanced=True)


def medium_for(medium: Medium, settings: PaintSettings, share: float = 1.0) -> Medium:
    """The medium as these settings use it, on this share of the canvas."""
    widths = medium.finest * settings.finest, medium.broadest * settings.broadest
    finest, broadest = sorted(min(max(width, 0.02), 8) for width in widths)
    usual = round(medium.strokes * share * _LOOSE_TO_TIGHT ** (0.5 - settings.looseness))
    strokes = settings.strokes or min(max(usual, LEAST_STROKES), limits.STROKES)
    medium = medium.but(strokes=strokes, passes=settings.passes or medium.passes, broadest=broadest, finest=finest)
    return with_inks(medium, settings.inks or medium.inks)


def with_inks(medium: Medium, inks: str) -> Medium:
    """A medium that has no palette to swap takes them as its palette."""
    return medium.but(inks=inks) if medium.colours else medium.but(palette=inks, inks="")
