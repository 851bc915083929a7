"""The stage sets that scenes are composed on: skies, and places with their ground and scenery.

Positions are shares of the canvas's width and height.
"""

from typing import NamedTuple


class Sky(NamedTuple):
    top: str
    horizon: str
    lights: tuple["Prop", ...] = ()
    light: tuple[float, float, float] = (1.0, 1.0, 1.0)  # multiplies the colours of the land


class Prop(NamedTuple):
    word: str  # in the index of drawings, or one of the plain shapes: disc, peak, block, fall
    x: float
    foot: float
    height: float
    colour: str = ""


class Band(NamedTuple):
    """Land or water, from its skyline to the foot of the canvas."""

    skyline: float
    hilliness: float
    far: str
    near: str
    water: bool = False


class Place(NamedTuple):
    layers: tuple[Band | Prop, ...]  # from the back
    sky: Sky | None = None  # its own, whatever the time of day
    rank: int = 1  # of two that a prompt names, the lower is used


class Season(NamedTuple):
    land: tuple[str, str]  # the far and near colours of what is otherwise green
    trees: tuple[str, ...]


def _row(word: str, foot: float, height: float, *across: float, colour: str = "") -> tuple[Prop, ...]:
    """Alternate props are smaller and further away."""
    return tuple(
        Prop(word, x, foot - 0.03 * (n % 2), height * (1 - 0.27 * (n % 2)), colour) for n, x in enumerate(across)
    )


IN_THE_SKY = {"sun", "moon", "full moon", "crescent moon", "star", "cloud", "rainbow", "comet", "bird", "balloon"}
DAY = Sky("#4f9fe0", "#c8e8f5", (Prop("disc", 0.8, 0.24, 0.16, "#fbd030"), Prop("cloud", 0.24, 0.23, 0.14, "#ffffff")))
_SUNSET = Sky("#d8486a", "#fcb030", (Prop("disc", 0.54, 0.52, 0.27, "#fff0a0"),), (0.9, 0.85, 0.95))
_STARS = ((0.12, 0.14), (0.3, 0.27), (0.46, 0.11), (0.58, 0.3), (0.93, 0.37))
_NIGHT = Sky(
    "#1a2858",
    "#2b4588",
    (Prop("crescent moon", 0.78, 0.28, 0.22), *(Prop("star", x, y, 0.065) for x, y in _STARS)),
    (0.5, 0.56, 0.72),
)
_STORM = Sky(
    "#3a3f4c",
    "#8a97a5",
    (Prop("lightning", 0.6, 0.55, 0.36), *_row("cloud", 0.27, 0.22, 0.62, 0.2, colour="#b5bac2")),
    (0.7, 0.75, 0.8),
)
_HILLS, GRASS = Band(0.56, 0.06, "#4c8f55", "#2f7048"), Band(0.7, 0.035, "#b0cc50", "#5ea545")
_PEAKS = _row("peak", 0.66, 0.46, 0.36, 0.08, colour="#5a6c90") + _row("peak", 0.66, 0.36, 0.76, colour="#70879c")
_SEA = Band(0.52, 0, "#1f5aa8", "#2fa5c0", water=True)


def _named(**by_words: Sky | Place | Season) -> dict:
    return {word: each for words, each in by_words.items() for word in words.split("_")}


SKIES: dict[str, Sky] = _named(
    sky=DAY,
    sunset_sunrise_dawn_dusk_evening_twilight=_SUNSET,
    night_midnight_starry_moonlit_moonlight_nighttime=_NIGHT,
    storm_stormy_thunderstorm_rain_rainy=_STORM,
)
SEASONS: dict[str, Season] = _named(
    winter_snow_snowy_frozen=Season(("#c5d8ea", "#ffffff"), ()),
    autumn_autumnal_fall=Season(("#9b6240", "#d9a03c"), ("#e2402c", "#f0802a", "#fac32b")),
)
PLACES: dict[str, Place] = _named(
    landscape_countryside_hill_valley_park=Place((_HILLS, GRASS, *_row("tree", 0.86, 0.42, 0.2, 0.82)), rank=4),
    field_meadow_garden_grass_prairie=Place(
        (_HILLS, GRASS, *_row("tulip", 0.99, 0.36, 0.14, 0.62), *_row("sunflower", 1.0, 0.4, 0.86, 0.38)), rank=2
    ),
    forest_woods_woodland=Place(
        (
            GRASS._replace(skyline=0.62),
            *_row("pine", 0.7, 0.42, 0.37, 0.63, colour="#5ea545"),
            *_row("pine", 0.97, 0.66, 0.15, 0.84, colour="#1c5a3c"),
        ),
        rank=2,
    ),
    jungle_rainforest=Place(
        (GRASS, *_row("palm tree", 0.92, 0.75, 0.18, 0.8), *_row("fern", 1.02, 0.36, 0.1, 0.45, 0.88, colour="#1c5a3c"))
    ),
    mountain_alps_peak_range=Place(
        (*_PEAKS, GRASS._replace(skyline=0.64), *_row("pine", 0.96, 0.34, 0.12, 0.3, 0.86)), rank=2
    ),
    lake_river_pond_fjord_lagoon=Place(
        (
            *_PEAKS,
            Band(0.6, 0.015, "#2f7048", "#2f7048"),
            Band(0.66, 0, "#8fcbee", "#2b74c8", water=True),
            Band(0.94, 0.04, "#7fb548", "#5ea545"),
            *_row("pine", 0.99, 0.42, 0.08, 0.93),
        )
    ),
    waterfall_cascade=Place(
        (
            Band(0.26, 0.03, "#4c8f55", "#46454a"),
            Prop("fall", 0.5, 0.8, 0.56, "#b5dde8"),
            Band(0.78, 0, "#8fcbee", "#2b74c8", water=True),
            *_row("pine", 0.86, 0.5, 0.1, 0.9),
        ),
        rank=0,
    ),
    sea_ocean_seascape_harbour_harbor_bay_water=Place((_SEA, Prop("sailboat", 0.3, 0.78, 0.42)), rank=2),
    beach_coast_shore_seaside_island=Place(
        (
            _SEA,
            Band(0.7, 0.03, "#ffffff", "#ffffff"),
            Band(0.74, 0.03, "#f0dca8", "#e2bd72"),
            Prop("palm tree", 0.2, 0.92, 0.68),
            Prop("parasol", 0.74, 0.94, 0.3),
        )
    ),
    desert_dune_canyon=Place(
        (
            Band(0.54, 0.06, "#c9753a", "#bd5c2b"),
            Band(0.68, 0.05, "#f4cc80", "#e2a850"),
            *_row("cactus", 0.93, 0.52, 0.26, 0.78, colour="#2f8048"),
        )
    ),
    savanna_savannah_safari=Place(
        (Band(0.64, 0.01, "#e2b850", "#c08a38"), Prop("tree", 0.76, 0.76, 0.42), Prop("elephant", 0.3, 0.92, 0.34))
    ),
    snow_winter_arctic_snowy_ice=Place(
        (
            Band(0.56, 0.06, "#c5d8ea", "#c5d8ea"),
            Band(0.68, 0.04, "#ffffff", "#eef2f6"),
            *_row("pine", 0.86, 0.48, 0.14, 0.86),
        ),
        rank=3,
    ),
    city_skyline_cityscape_metropolis_street_downtown=Place(
        (
            *_row("block", 0.9, 0.62, 0.24, 0.58, 0.9, colour="#70879c"),
            *_row("block", 0.9, 0.5, 0.07, 0.75, 0.42, colour="#3a3d50"),
            Band(0.88, 0, "#46454a", "#2a292e"),
        ),
        rank=0,
    ),
    village_town_farm=Place(
        (_HILLS, GRASS, Prop("church", 0.52, 0.76, 0.42), *_row("house", 0.94, 0.32, 0.19, 0.82)), rank=0
    ),
    underwater_reef_seabed_aquarium_undersea=Place(
        (
            Band(0.88, 0.04, "#e8d09a", "#d9b870"),
            Prop("coral", 0.24, 0.98, 0.48, "#f0705e"),
            Prop("coral", 0.76, 0.98, 0.4, "#f290b0"),
            Prop("fish", 0.68, 0.42, 0.28, "#fac32b"),
            Prop("fish", 0.22, 0.34, 0.2, "#f0862a"),
        ),
        Sky("#4fa3e0", "#233a78"),
        rank=0,
    ),
    space_galaxy_cosmos_universe=Place(
        (Prop("planet", 0.34, 0.86, 0.44), Prop("rocket", 0.8, 0.74, 0.3)), _NIGHT._replace(light=(1, 1, 1)), rank=0
    ),
)
