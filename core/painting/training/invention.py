"""Makes up a medium from a seed, and finds a shipped artist that can learn it in minutes."""

import random
from collections.abc import Sequence
from pathlib import Path

from ...artwork import Medium
from ...runtime.errors import AtelierError
from ...runtime.settings import Rgb, hex_colour, parse_colour, parse_palette
from ...runtime.studio import Studio
from ..artist import Artist, load_artist
from ..inks import tone_of
from ..media import DEFAULT_MEDIUM, MEDIA, NEW, medium_named
from .photographs import Photographs
from .run import train
from .settings import TrainSettings

PALETTE_COLOURS = 5  # that are taken from a picture

# The styles whose way of working a new one inherits. The seed goes through them in turn.
_PARENTS = ("poster", "woodcut", "linocut", "neon", "contour")
_LIGHT_ON_DARK = "neon"
# Inks that print well together: a dark, a strong and a light one, from different parts of the colour wheel.
_DARKS = ("#10263f", "#2a1712", "#0f2f27", "#2b1440", "#16151a", "#43101c")
_WARM = ("#d9382c", "#c8551b", "#cf2168", "#a8392b"), ("#f4b942", "#f7a6a0", "#ffb27a", "#f5d547")
_COOL = ("#1f5fc4", "#0c7f7a", "#3d7d3a", "#6a4fc0"), ("#9fd0e6", "#9edbc0", "#c3b8ee", "#b9cf7a")
_PAPERS = ("#f7f0de", "#fbf7ee", "#f3e6c9", "#f9ebe2")
_TOOLS = (  # a pen, a brush, a crayon, and thick paint
    {"texture": "none"},
    {"texture": "marks", "streaks": 0.06, "fray": 0.15, "dryness": 0.12, "support": "paper", "grain": 0.2},
    {"texture": "bristle", "streaks": 0.08, "fray": 0.7, "dryness": 0.1, "support": "paper", "grain": 0.4},
    {"texture": "marks", "streaks": 0.04, "fray": 0.08, "relief": 0.2, "support": "canvas", "grain": 0.3},
)
_MARKS = (
    {"taper": 0.9, "swell": 0.3, "curvature": 0.3, "blunt": 1},  # cut with a gouge
    {"taper": 0.0, "swell": 0.1, "curvature": 0.0, "blunt": 3},  # ruled, with square ends
    {"taper": 0.1, "swell": 0.1, "curvature": 0.8, "blunt": 1},  # round and wandering
    {"taper": 0.5, "swell": 0.8, "curvature": 0.6, "blunt": 1.5},  # calligraphic
)
_PAPER_TONE, _PALE = 0.85, 0.62  # a colour that light can be the paper; a palette that pale needs a dark ground
_INK_TONES = (0.1, 0.72), (0.92, 0.5)  # of the strongest ink and the weakest, on paper and on a dark ground


def invent(
    path: Path | str,
    settings: TrainSettings | None = None,
    *,
    colours: str = "",
    photographs: Photographs | None = None,
    studio: Studio | None = None,
) -> Artist:
    """Train an artist in a medium that the seed makes up, in these colours if there are any."""
    settings = settings or TrainSettings()
    medium, parent = medium_to_train(None, colours, settings.seed)
    return train(photographs or Photographs.built_in(), medium, path, settings, start=parent, studio=studio)


def medium_by_name(name: str | None, colours: str, photographs: bool) -> Medium | None:
    """None stands for a new one. With no name, photographs alone train the default medium."""
    name = name or (DEFAULT_MEDIUM if photographs and not colours else NEW)
    return None if name == NEW else medium_named(name)


def medium_to_train(medium: Medium | None, colours: str, seed: int) -> tuple[Medium, Artist | None]:
    """The medium in these colours. With none, a new one, and the artist that it starts from."""
    given = parse_palette(colours)
    if medium is not None:
        return medium.but(palette=colours, inks="") if given else medium, None
    if colours.strip() and not given:
        raise AtelierError(f"{colours[:40]!r} has no colours: write them like 'navy #fa0'.")
    chance, name = random.Random(seed), _PARENTS[seed % len(_PARENTS)]
    if given and sum(map(tone_of, given)) > _PALE * len(given) and min(map(tone_of, given)) > _PALE / 2:
        name = _LIGHT_ON_DARK
    elif given and name == _LIGHT_ON_DARK:
        name = _PARENTS[0]
    parent, stretch = MEDIA[name], 2 ** chance.uniform(0, 0.7)
    changes = {
        "strokes": round(parent.strokes * 2 ** chance.uniform(-0.3, 0.4)),
        "shortest": parent.shortest * stretch,
        "longest": parent.longest * stretch,
        "noise": parent.noise * 2 ** chance.uniform(-0.4, 0.4),
    }
    made = parent.but(**changes | chance.choice(_TOOLS) | chance.choice(_MARKS))
    return _in_colours(made, given or _some_colours(chance, name == _LIGHT_ON_DARK), chance), load_artist(name)


def _some_colours(chance: random.Random, light_only: bool) -> list[Rgb]:
    one, other = chance.sample([_WARM, _COOL], 2)
    choices = (one[1], other[1], _PAPERS) if light_only else (_DARKS, one[0], other[1])
    return [parse_colour(chance.choice(each)) for each in choices]


def _in_colours(medium: Medium, colours: Sequence[Rgb], chance: random.Random) -> Medium:
    """The artist works in a palette of well-spread tones, and is printed in the colours as they were given."""
    colours, on_dark = sorted(set(colours), key=tone_of), tone_of(parse_colour(medium.ground)) < 0.5
    ground = chance.choice(_DARKS if on_dark else _PAPERS)
    if not on_dark and len(colours) > 1 and tone_of(colours[-1]) > _PAPER_TONE:
        ground = hex_colour(colours.pop())
    (first, last), strongest_first = _INK_TONES[on_dark], colours[::-1] if on_dark else colours
    step = (last - first) / max(len(colours) - 1, 1)
    palette = [hex_colour(_with_tone(colour, first + step * number)) for number, colour in enumerate(strongest_first)]
    if parse_colour(medium.ground) in medium.colours:  # the parent paints with the ground's colour too
        palette.append(ground)
    return medium.but(ground=ground, palette=" ".join(palette), inks=" ".join(map(hex_colour, colours)))


def _with_tone(colour: Rgb, tone: float) -> list[float]:
    """Darkened with black, or lightened with white."""
    own = tone_of(colour)
    return [part * tone / own if own > tone else 1 - (1 - part) * (1 - tone) / (1 - own) for part in colour]
