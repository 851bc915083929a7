"""A medium, in four parts: how paint looks, what a stroke may be, the schedule of passes, and the eye that judges.

It is data; one kernel draws them all. Widths are half-widths in *spacings*: the side of the square that each
stroke has to itself. So a medium looks the same with any number of strokes, only at another scale.
"""

from functools import partial
from typing import Literal

from pydantic import ConfigDict, Field, model_validator

from ..runtime import limits
from ..runtime.settings import ColourText, PaletteText, Record, Rgb, Settings, parse_palette, setting

SCAN_SIDE = 1024  # px; no scan is kept larger


_advanced = partial(setting, advanced=True)


class Scan(Record):
    """A square grey picture that a medium holds: a brush mark, or the tooth of a paper."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    side: int = Field(ge=4, le=SCAN_SIDE)
    pixels: bytes = Field(repr=False)

    @model_validator(mode="after")
    def _whole(self) -> "Scan":
        if len(self.pixels) != self.side**2:
            raise ValueError("a scan's pixels don't fill its square")
        return self


class Paint(Settings):
    """How paint looks. This part is all that the renderer reads."""

    compositor: Literal["over", "glaze"] = _advanced(
        "over", "over is body colour, which hides what is under it. glaze is transparent, and can only darken."
    )
    blunt: float = _advanced(1.0, "The brush's tip: 1 is round, 3 is nearly square.", 1, 3)
    texture: Literal["none", "bristle", "wash", "marks"] = setting(
        "none", "Even streaks, blooms, or whole brush marks that differ from stroke to stroke."
    )
    streaks: float = _advanced(0.0, "How strongly the texture shows in the colour.", 0, 1)
    mixing: float = _advanced(0.0, "How different the two colours on a loaded brush are.", 0, 1)
    fray: float = _advanced(0.3, "How far in from its edge the texture breaks a stroke up.", 0.05, 2)
    dryness: float = _advanced(0.0, "How much the brush runs out of paint along a stroke.", 0, 1)
    rim: float = _advanced(0.0, "Pigment that gathers at a stroke's edge.", 0, 1)
    relief: float = setting(0.0, "Thickness of the paint under a light.", 0, 1)
    light: float = _advanced(135.0, "Where the light comes from, in degrees. 90 is above.", 0, 360)
    support: Literal["smooth", "canvas", "paper"] = _advanced(
        "smooth", "What is painted on. Canvas and paper catch the light, and a dry brush."
    )
    grain: float = _advanced(0.0, "The tooth of the paper or canvas.", 0, 1)
    resolution: int = _advanced(
        0, "A picture smaller than this, in px, is drawn larger and shrunk, so that it matches a print.", 0, 4096
    )
    brushes: tuple[Scan, ...] = Field(default=(), max_length=limits.BRUSHES)  # in place of the built-in marks
    paper: Scan | None = None  # in place of the support's own tooth


class StrokeLimits(Settings):
    """What a stroke may be."""

    pressure: float = _advanced(4.0, "How many times wider or narrower than its brush a stroke can be.", 1, 8)
    shortest: float = _advanced(0.3, "Least length of a stroke, in brush widths.", 0.1, 60)
    longest: float = _advanced(16.0, "Greatest length of a stroke, in brush widths.", 0.1, 60)
    curvature: float = _advanced(0.8, "How far a stroke can bend. 0 keeps it straight.", 0, 1)
    taper: float = _advanced(0.0, "How much a stroke thins towards its ends.", 0, 1)
    swell: float = _advanced(0.6, "How far the artist can vary the width along a stroke.", 0, 1)
    softness: float = _advanced(0.0, "How far a stroke's edge can be blended away, in half-widths.", 0, 2)
    min_opacity: float = _advanced(0.3, "The thinnest paint.", 0.02, 1)
    max_opacity: float = _advanced(1.0, "The thickest paint.", 0.02, 1)
    fade: float = _advanced(1.0, "How far the paint can thin out from one end or side to the other.", 0, 1)
    impasto: float = _advanced(0.0, "How much thicker the paint is in the lights than in the darks and on skin.", 0, 1)
    palette: PaletteText = setting("", "The only colours allowed, such as 'navy #fa0'. Empty allows all.")
    inks: PaletteText = _advanced("", "Colours that the palette's are swapped for, dark for dark and light for light.")
    broken_colour: float = _advanced(0.0, "Random variation of colour from stroke to stroke.", 0, 1)
    wilfulness: float = _advanced(
        50.0, "How far the artist can overrule the subject's directions. Edges count 1.", 0, 50
    )
    angles: int = _advanced(0, "Strokes keep to this many directions: 2 is level and upright. 0 allows all.", 0, 12)
    freedom: float = _advanced(0.0, "How far the artist can leave the classic technique's places and colours.", 0, 1)
    stroke_price: float = _advanced(0.0, "What each stroke costs. The artist leaves out those not worth it.", 0, 2)
    ink_price: float = _advanced(0.0, "What covering the ground costs. The artist saves ink for what matters.", 0, 4)

    @property
    def colours(self) -> tuple[Rgb, ...]:
        return parse_palette(self.palette)

    @property
    def priced(self) -> bool:
        """Whether marks cost something, so that a stroke may be left out."""
        return bool(self.stroke_price or self.ink_price)


class Schedule(Settings):
    """How a painting is built up, and what it aims at."""

    strokes: int = setting(1000, "How many strokes a painting has by default.", 1, limits.STROKES)
    passes: int = _advanced(6, "How many passes, from the broadest brush to the finest.", 1, 24)
    broadest: float = setting(2.2, "Half-width of the first brush, in stroke spacings.", 0.02, 8)
    finest: float = setting(0.13, "Half-width of the last brush, in stroke spacings.", 0.02, 8)
    ground: ColourText = setting("", "The colour of the blank canvas. Empty lets the artist choose.")
    underpainting: bool = _advanced(False, "Cover the canvas with thin, broad strokes first.")
    emphasis: float = _advanced(0.0, "How much more detail faces and the subject get than the background.", 0, 1)
    margin: float = _advanced(0.0, "How much bare ground is left around the picture. A vignette can widen it.", 0, 1)
    key: float = _advanced(0.0, "How much lighter than the subject the medium paints.", 0, 1)
    clarity: float = _advanced(0.0, "How much forms are brought out, by evening the light and raising contrast.", 0, 1)
    goal: Literal["style", "fidelity", "likeness"] = _advanced(
        "fidelity",
        "What refining follows: the artist's own loss, the photograph, or the photograph with the artist's brushwork.",
    )


class Eye(Settings):
    """How a painting is looked at, in training and in refining alike."""

    distance: float = _advanced(0.0, "Strokes closer than this, in spacings, mix in the eye.", 0, 2)
    blur: float = _advanced(0.0, "How blurred the decoder's sight is, in spacings. It makes marks bolder.", 0, 1)
    noise: float = _advanced(0.0, "How much noise the decoder must see through. It brings out contours.", 0, 1)
    colour_blindness: float = _advanced(0.0, "At 1 the decoder sees only tones, so colours are set free.", 0, 1)
    tone_blindness: float = _advanced(0.0, "At 1 the decoder sees only edges, so flat tones are left bare.", 0, 1)
    resemblance: float = _advanced(1.0, "The share of realism that this medium asks for.", 0, 1)


class Medium(Paint, StrokeLimits, Schedule, Eye):
    """The four parts together, so that a user sets any value by its name alone."""

    family: str = Field(default="", max_length=40)  # the shipped medium that it was made from, whose artist suits it

    @model_validator(mode="after")
    def _ordered(self) -> "Medium":
        for low, high in (("finest", "broadest"), ("shortest", "longest"), ("min_opacity", "max_opacity")):
            if getattr(self, low) > getattr(self, high):
                raise ValueError(f"{low} must not be greater than {high}")
        return self
