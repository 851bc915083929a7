"""A medium: what a stroke can be, and how it looks. It is data; one kernel draws them all."""

from typing import Literal

from pydantic import model_validator

from ..runtime import limits
from ..runtime.settings import ColourText, PaletteText, Rgb, Settings, parse_palette, setting


class Medium(Settings):
    """Widths are half-widths in *spacings*: the side of the square that each stroke has to itself.

    So a medium looks the same with any number of strokes, only at another scale.
    """

    strokes: int = setting(1000, "How many strokes a painting has by default.", 10, limits.STROKES)
    passes: int = setting(6, "How many passes, from the broadest brush to the finest.", 1, 24)
    broadest: float = setting(2.2, "Half-width of the first brush, in stroke spacings.", 0.02, 8)
    finest: float = setting(0.13, "Half-width of the last brush, in stroke spacings.", 0.02, 8)
    pressure: float = setting(4.0, "How many times wider or narrower than its brush a stroke can be.", 1, 8)
    shortest: float = setting(0.3, "Least length of a stroke, in brush widths.", 0.1, 60)
    longest: float = setting(16.0, "Greatest length of a stroke, in brush widths.", 0.1, 60)
    curvature: float = setting(0.8, "How far a stroke can bend. 0 keeps it straight.", 0, 1)
    taper: float = setting(0.0, "How much a stroke thins towards its ends.", 0, 1)
    swell: float = setting(0.6, "How far the artist can vary the width along a stroke.", 0, 1)
    blunt: float = setting(1.0, "The brush's tip: 1 is round, 3 is nearly square.", 1, 3)
    min_opacity: float = setting(0.3, "The thinnest paint.", 0.02, 1)
    max_opacity: float = setting(1.0, "The thickest paint.", 0.02, 1)
    fade: float = setting(1.0, "How far the paint can thin out from one end or side to the other.", 0, 1)
    palette: PaletteText = setting("", "The only colours allowed, such as 'navy #fa0'. Empty allows all.")
    ground: ColourText = setting("", "The colour of the blank canvas. Empty lets the artist choose.")
    key: float = setting(0.0, "How much lighter than the subject the medium paints.", 0, 1)
    broken_colour: float = setting(0.0, "Random variation of colour from stroke to stroke.", 0, 1)
    texture: Literal["none", "bristle", "wash"] = setting("none", "Streaks of a brush, or blooms of a wash.")
    streaks: float = setting(0.0, "How strongly the texture shows in the colour.", 0, 1)
    fray: float = setting(0.3, "How far in from its edge the texture breaks a stroke up.", 0.05, 2)
    dryness: float = setting(0.0, "How much the brush runs out of paint along a stroke.", 0, 1)
    rim: float = setting(0.0, "Pigment that gathers at a stroke's edge.", 0, 1)
    relief: float = setting(0.0, "Thickness of the paint under a light.", 0, 1)
    light: float = setting(135.0, "Where the light comes from, in degrees. 90 is above.", 0, 360)
    grain: float = setting(0.0, "The tooth of the paper or canvas.", 0, 1)
    distance: float = setting(0.0, "Strokes closer than this, in spacings, mix in the eye.", 0, 2)
    goal: Literal["style", "fidelity"] = setting(
        "fidelity", "What refining follows: the artist's own loss, or closeness to the photograph."
    )
    wilfulness: float = setting(50.0, "How far the artist can overrule the subject's directions. Edges count 1.", 0, 50)

    @model_validator(mode="after")
    def _ordered(self) -> "Medium":
        for low, high in (("finest", "broadest"), ("shortest", "longest"), ("min_opacity", "max_opacity")):
            if getattr(self, low) > getattr(self, high):
                raise ValueError(f"{low} must not be greater than {high}")
        return self

    @property
    def colours(self) -> tuple[Rgb, ...]:
        return parse_palette(self.palette)
