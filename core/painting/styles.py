"""The media of the invented styles. Each says only what is possible and what is seen; its artist found the rest."""

from ..artwork import Medium

_FREE = Medium(
    strokes=1800, passes=4, broadest=0.5, finest=0.14, ground="#f5efe0", emphasis=0.8, clarity=0.9, goal="style",
    pressure=3, shortest=1.5, longest=12, curvature=0.45, taper=0.7, swell=0.4, min_opacity=1, fade=0, freedom=1,
    distance=0.3, resemblance=0.15, resolution=1600,
)  # fmt: skip
_ABSTRACT = _FREE.but(strokes=145, emphasis=1, clarity=1)

STYLES = {
    "poster": _FREE.but(
        palette="#10263f #d9382c #7aa5ad #f8e7b8", ground="#f8e7b8", strokes=2400, broadest=0.9, finest=0.1,
        stroke_price=0.1, wilfulness=0.4,
        distance=0, blur=0.03, noise=0.35, colour_blindness=1, tone_blindness=0.5, resemblance=0.4,
    ),
    "linocut": _FREE.but(
        palette="#1c2541 #d62828 #eda91c", strokes=2400, passes=3, stroke_price=0.1, ink_price=0.05,
        pressure=2.4, blur=0.1, noise=0.3, colour_blindness=0.7, tone_blindness=0.5, resemblance=0.25, wilfulness=0.2,
    ),
    "risograph": _FREE.but(
        palette="#ff6aa6 #1f6fd0 #ffdf2b", compositor="glaze", strokes=2000, broadest=0.8, finest=0.11, taper=0.4,
        clarity=0.6, min_opacity=0.35, stroke_price=0.03, wilfulness=0.8,
        noise=0.22, colour_blindness=0.5, resemblance=0.5,
    ),
    "halftone": _FREE.but(
        palette="#101828 #ff4b3e", strokes=5000, passes=2, broadest=0.3, finest=0.24, pressure=2.5,
        shortest=0.1, longest=0.12, curvature=0, taper=0, swell=0, stroke_price=0.01,
        distance=0.6, blur=0.25, noise=0.1, resemblance=0.4,
    ),
    "fauve": _FREE.but(
        palette="#1b1464 #0b7a75 #e4262c #ff7f11 #ff9ec7 #ffe156 #6fd6c4 #fff6e0", ground="#fff6e0",
        strokes=900, broadest=1.3, finest=0.2, shortest=1.2, longest=6, taper=0.15,
        blunt=2.2, texture="marks", streaks=0.05, fray=0.1, dryness=0.1, relief=0.12,
        noise=0.25, colour_blindness=0.9, resemblance=0.05,
    ),
    "woodcut": _FREE.but(
        palette="#141210", strokes=2000, passes=3, broadest=0.45, clarity=1,
        shortest=2.5, longest=14, curvature=0.3, taper=0.9, stroke_price=0.04,
        blur=0.1, noise=0.28, colour_blindness=1, tone_blindness=0.15, resemblance=0.1,
    ),
    "contour": _FREE.but(
        palette="#14110f", strokes=1500, passes=3, broadest=0.22, finest=0.12, clarity=1, pressure=2.2,
        shortest=8, longest=30, curvature=0.4, stroke_price=0.06, ink_price=0.08,
        noise=0.2, colour_blindness=1, tone_blindness=0.8, resemblance=0, wilfulness=0.4,
    ),
    "scratchboard": _FREE.but(
        palette="#f4f1e6", ground="#0e0e12", strokes=4000, passes=3, broadest=0.14, finest=0.08, clarity=0.8,
        pressure=2.2, shortest=6, longest=26, curvature=0.35, taper=0.9, ink_price=0.075,
        distance=0.45, noise=0.18, colour_blindness=1, resemblance=0.35, wilfulness=0.3,
    ),
    "neon": _FREE.but(
        palette="#5b3df5 #ff2e88 #22d8f0 #fff3b0", ground="#0b0820", strokes=2200, passes=3, broadest=0.18,
        finest=0.09, pressure=1.8, shortest=6, longest=36, taper=0.2, swell=0.1, stroke_price=0.04, ink_price=0.12,
        noise=0.2, colour_blindness=0.7, tone_blindness=0.3, resemblance=0.25, wilfulness=0.8,
    ),
    "gesture": _ABSTRACT.but(
        palette="#121014", passes=3, broadest=0.6, finest=0.07, key=0.55, shortest=2, longest=22, curvature=0.8,
        taper=0.75, swell=0.7, min_opacity=0.12, ink_price=0.08,
        texture="marks", streaks=0.08, fray=0.1, dryness=0.18, support="paper", grain=0.25,
        distance=0, noise=0.2, colour_blindness=1, tone_blindness=0.55, resemblance=0.4,
    ),
    "shards": _ABSTRACT.but(
        ground="", broadest=1.3, finest=0.13, pressure=2.5, shortest=1, longest=9, curvature=0, taper=0.15, swell=1,
        min_opacity=0.8, blunt=3, distance=0, blur=0.05, noise=0.4, tone_blindness=0.45, resemblance=0.5,
    ),
    "gouache": _FREE.but(
        ground="", underpainting=True, strokes=1200, broadest=1.1, finest=0.09, longest=14, wilfulness=0.4,
        distance=0.1, blur=0.05, noise=1, tone_blindness=0.62, resemblance=0.1,
    ),
}  # fmt: skip
