"""The stage sets that scenes are composed on: skies, and places with their ground and scenery.

Positions are shares of the canvas's width and height.
"""

import itertools
from typing import NamedTuple


class Sky(NamedTuple):
    top: str
    horizon: str
    lights: tuple["Prop", ...] = ()
    light: tuple[float, float, float] = (1.0, 1.0, 1.0)  # multiplies the colours of the land


class Prop(NamedTuple):
    word: str  # in the index of drawings, or one of scenery.py's plain shapes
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
    ledges: tuple[Prop, ...] = ()  # where small things stand, and what does if the prompt names none

    @property
    def water(self) -> Band | None:
        return next((layer for layer in self.layers if isinstance(layer, Band) and layer.water), None)


class Season(NamedTuple):
    land: tuple[str, str]  # the far and near colours of what is otherwise green
    trees: tuple[str, ...]


def _row(word: str, foot: float, height: float, *across: float, colour: str = "") -> tuple[Prop, ...]:
    """Alternate props are smaller and further away."""
    return tuple(
        Prop(word, x, foot - 0.03 * (n % 2), height * (1 - 0.27 * (n % 2)), colour) for n, x in enumerate(across)
    )


def _terrace(foot: float, height: float, *across: float) -> tuple[Prop, ...]:
    paints = itertools.cycle(("#f4b072", "#f4f1ea", "#f290b0", "#fac82b", "#5cc1b0"))
    return tuple(Prop("townhouse", x, foot, height * (1 - 0.18 * (n % 2)), next(paints)) for n, x in enumerate(across))


def _room(wall: str, *furniture: Prop, ledges: tuple[Prop, ...]) -> Place:
    return Place((Band(0.76, 0, "#9b6240", "#63432f"), *furniture), Sky(wall, wall), 0, ledges)


DAY = Sky("#4f9fe0", "#c8e8f5", (Prop("disc", 0.82, 0.21, 0.14, "#fbd030"), Prop("cloud", 0.22, 0.19, 0.11, "#ffffff")))
_SUNSET = Sky("#b84a78", "#fcb860", (Prop("disc", 0.68, 0.5, 0.25, "#fff0a0"),), (0.9, 0.85, 0.95))
_STARS = ((0.1, 0.12), (0.27, 0.24), (0.44, 0.09), (0.6, 0.22), (0.93, 0.36))
_NIGHT = Sky(
    "#16224c",
    "#2b4588",
    (Prop("crescent moon", 0.8, 0.24, 0.18), *(Prop("star", x, y, 0.055) for x, y in _STARS)),
    (0.68, 0.74, 0.88),
)
_AURORA = _NIGHT._replace(lights=(Prop("aurora", 0.5, 0.5, 0.5, "#5cd1a0"), *_NIGHT.lights[1:]))
_CLOUDS = _row("cloud", 0.21, 0.17, 0.7, 0.2, colour="#b5bac2")
_RAIN = Sky("#55657c", "#9db0bf", (Prop("rain", 0.5, 0.7, 0.56, "#e2f3f2"), *_CLOUDS), (0.85, 0.88, 0.92))
_STORM = Sky("#3a3f4c", "#8a97a5", (Prop("lightning", 0.72, 0.5, 0.32), *_CLOUDS), (0.7, 0.75, 0.8))
_HILLS, GRASS = Band(0.56, 0.06, "#7fae7a", "#5e9a62"), Band(0.7, 0.035, "#b0cc50", "#7fb548")
_PEAKS = _row("peak", 0.66, 0.46, 0.36, 0.08, colour="#6a80a8") + _row("peak", 0.66, 0.36, 0.76, colour="#8098b4")
_SEA, _POOL = Band(0.54, 0, "#1f5aa8", "#2fa5c0", water=True), Band(0.66, 0, "#8fcbee", "#2b74c8", water=True)
_PAVING, _SAND = Band(0.72, 0, "#dcc49a", "#c9a878"), Band(0.74, 0.03, "#f0dca8", "#e2bd72")
_WINDOW, _TABLE = Prop("window", 0.28, 0.54, 0.48), Prop("table", 0.66, 0.98, 0.34)


def _named(**by_words: Sky | Place | Season) -> dict:
    return {word: each for words, each in by_words.items() for word in words.split("_")}


SKIES: dict[str, Sky] = _named(
    sky=DAY,
    sunset_sunrise_dawn_dusk_evening_twilight=_SUNSET,
    night_midnight_stars_starry_moonlit_moonlight_nighttime=_NIGHT,
    aurora_borealis=_AURORA,
    rain_rainy_drizzle_monsoon=_RAIN,
    storm_stormy_thunderstorm=_STORM,
)
SEASONS: dict[str, Season] = _named(
    winter_snow_snowy_frozen=Season(("#c5d8ea", "#ffffff"), ()),
    autumn_autumnal_fall=Season(("#c08a58", "#e2b860"), ("#e2402c", "#f0802a", "#bf2437")),
)
PLACES: dict[str, Place] = _named(
    landscape_countryside_hill_hillside_valley_moor=Place((_HILLS, GRASS, *_row("oak", 0.8, 0.36, 0.16, 0.86)), rank=4),
    park_playground_picnic=Place(
        (_HILLS, GRASS, *_row("oak", 0.76, 0.5, 0.18, 0.84), Prop("bench", 0.52, 0.92, 0.2)), rank=2
    ),
    field_meadow_grass_prairie_pasture=Place(
        (_HILLS, GRASS, *_row("poppy", 1.0, 0.3, 0.1, 0.68), *_row("daisy", 1.0, 0.3, 0.9, 0.32)), rank=3
    ),
    cornfield_wheatfield_harvest_farmland=Place(
        (_HILLS, Band(0.66, 0.035, "#f4d878", "#e2b850"), *_row("hay bale", 0.82, 0.14, 0.14, 0.84)), rank=2
    ),
    garden_allotment_backyard_yard_greenhouse_courtyard=Place(
        (
            _HILLS,
            GRASS,
            Prop("apple tree", 0.22, 0.76, 0.56),
            Prop("cabin", 0.76, 0.72, 0.3),
            Prop("foxglove", 0.1, 1.0, 0.36),
            Prop("watering can", 0.46, 0.96, 0.2),
            *_row("sunflower", 1.0, 0.38, 0.9, 0.72),
        ),
        rank=2,
    ),
    orchard_vineyard_grove=Place((_HILLS, GRASS, *_row("apple tree", 0.84, 0.44, 0.18, 0.5, 0.83))),
    forest_woods_woodland_clearing_glade=Place(
        (_HILLS, GRASS, *_row("pine", 0.68, 0.36, 0.34, 0.5, 0.66), *_row("pine", 0.84, 0.66, 0.1, 0.9)), rank=2
    ),
    jungle_rainforest=Place(
        (_HILLS, GRASS, *_row("palm tree", 0.9, 0.78, 0.16, 0.84), *_row("monstera leaf", 1.04, 0.3, 0.1, 0.5, 0.9))
    ),
    mountain_alps_alpine_peak_range_highlands=Place(
        (*_PEAKS, GRASS._replace(skyline=0.64), *_row("pine", 0.96, 0.34, 0.1, 0.26, 0.9)), rank=2
    ),
    camp_campsite_camping=Place(
        (
            *_PEAKS,
            GRASS._replace(skyline=0.64),
            *_row("pine", 0.78, 0.42, 0.08, 0.92),
            Prop("tent", 0.36, 0.9, 0.28),
            Prop("campfire", 0.76, 0.97, 0.22),
        )
    ),
    lake_river_fjord_lagoon_loch=Place(
        (*_PEAKS, Band(0.6, 0.015, "#4c8f55", "#4c8f55"), _POOL, *_row("pine", 0.68, 0.28, 0.07, 0.2, 0.93))
    ),
    pond_marsh_swamp_stream_riverbank_wetland=Place(
        (
            GRASS._replace(skyline=0.5),
            _POOL._replace(skyline=0.6),
            Prop("willow", 0.8, 0.6, 0.42),
            *_row("lily pad", 0.96, 0.08, 0.44, 0.66),
            *_row("reeds", 1.0, 0.5, 0.1, 0.92),
        )
    ),
    waterfall_cascade=Place(
        (
            Band(0.26, 0.03, "#4c8f55", "#46454a"),
            Prop("fall", 0.5, 0.8, 0.56, "#b5dde8"),
            _POOL._replace(skyline=0.78),
            *_row("pine", 0.86, 0.5, 0.1, 0.9),
        ),
        rank=0,
    ),
    sea_ocean_seascape_bay_water=Place((_SEA, Prop("sailboat", 0.3, 0.8, 0.42)), rank=2),
    harbour_harbor_port_quay_marina_dock_pier=Place(
        (
            Band(0.44, 0.05, "#7fae7a", "#5e9a62"),
            _SEA._replace(skyline=0.6),
            *_terrace(0.6, 0.3, 0.08, 0.24, 0.4, 0.56),
            Prop("lighthouse", 0.87, 0.63, 0.36),
            *_row("boat", 0.92, 0.28, 0.28, 0.74),
        ),
        rank=-1,
    ),
    canal_venice_amsterdam=Place(
        (_SEA._replace(skyline=0.62), *_terrace(0.63, 0.42, 0.1, 0.3, 0.5, 0.7, 0.9), Prop("gondola", 0.5, 0.95, 0.36)),
        rank=-1,
    ),
    beach_shore_seaside_island=Place(
        (
            _SEA,
            Band(0.7, 0.03, "#ffffff", "#ffffff"),
            _SAND,
            Prop("palm tree", 0.16, 0.9, 0.64),
            Prop("parasol", 0.78, 0.94, 0.32),
        )
    ),
    coast_cliff_headland=Place((_SEA, Prop("cliff", 0.56, 1.06, 0.74), Prop("lighthouse", 0.56, 0.8, 0.56))),
    desert_dune_canyon_oasis=Place(
        (
            Band(0.54, 0.06, "#dd853f", "#c9753a"),
            Band(0.68, 0.05, "#f4cc80", "#e2a850"),
            *_row("cactus", 0.93, 0.5, 0.16, 0.84, colour="#2f8048"),
        )
    ),
    savanna_savannah_safari_waterhole=Place(
        (Band(0.64, 0.01, "#e2b850", "#c08a38"), Prop("acacia", 0.74, 0.72, 0.36), Prop("elephant", 0.3, 0.92, 0.34))
    ),
    snow_winter_snowy=Place(
        (
            Band(0.56, 0.06, "#c5d8ea", "#c5d8ea"),
            Band(0.68, 0.04, "#ffffff", "#eef2f6"),
            *_row("pine", 0.8, 0.46, 0.1, 0.9),
        ),
        rank=3,
    ),
    arctic_antarctic_antarctica_ice_glacier_tundra_floe=Place(
        (_SEA, *_row("iceberg", 0.62, 0.22, 0.2, 0.8), Band(0.78, 0.03, "#ffffff", "#dfeaf2")), rank=2
    ),
    city_skyline_cityscape_metropolis_downtown_rooftop=Place(
        (
            Band(0.82, 0, "#69676a", "#46454a"),
            *_row("block", 0.84, 0.54, 0.24, 0.58, 0.9, colour="#70879c"),
            *_row("block", 0.88, 0.42, 0.07, 0.75, 0.42, colour="#3a3d50"),
        ),
        rank=0,
    ),
    street_town_square_alley_avenue_boulevard_lane=Place(
        (_PAVING, *_terrace(0.73, 0.46, 0.1, 0.36, 0.63, 0.9), Prop("street lamp", 0.5, 0.9, 0.46)), rank=0
    ),
    market_bazaar_souk_marketplace_fete=Place(
        (
            _PAVING._replace(skyline=0.56),
            Prop("bunting", 0.5, 0.2, 0.56, "#e2402c"),
            Prop("stall", 0.26, 0.76, 0.44),
            Prop("stall", 0.75, 0.76, 0.44),
            Prop("woman", 0.5, 0.98, 0.44),
        ),
        rank=-1,
        ledges=(Prop("basket", 0.12, 0.98, 0.2), Prop("flowers", 0.88, 0.98, 0.26)),
    ),
    fair_fairground_funfair_carnival_festival=Place(
        (GRASS, Prop("ferris wheel", 0.3, 0.76, 0.62), Prop("carousel", 0.74, 0.94, 0.44)), rank=-1
    ),
    station_railway_platform_subway=Place(
        (_PAVING, *_terrace(0.72, 0.4, 0.12, 0.88), Prop("locomotive", 0.5, 0.92, 0.56)), rank=-1
    ),
    graveyard_cemetery_churchyard=Place(
        (_HILLS, GRASS, Prop("church", 0.7, 0.72, 0.42), *_row("headstone", 0.94, 0.22, 0.16, 0.4, 0.84))
    ),
    village_hamlet=Place(
        (_HILLS, GRASS, Prop("church", 0.52, 0.74, 0.42), *_row("cottage", 0.84, 0.26, 0.18, 0.84)), rank=0
    ),
    farm_farmyard_ranch=Place(
        (_HILLS, GRASS, Prop("barn", 0.7, 0.76, 0.42), Prop("oak", 0.16, 0.72, 0.36), Prop("cow", 0.3, 0.95, 0.26)),
        rank=0,
    ),
    kitchen_pantry_breakfast=_room(
        "#a3cfc0",
        _WINDOW,
        Prop("stove", 0.17, 0.94, 0.4),
        Prop("clock", 0.78, 0.26, 0.18),
        _TABLE,
        ledges=(Prop("teapot", 0.54, 0.65, 0.16), Prop("geranium", 0.28, 0.51, 0.22), Prop("jug", 0.8, 0.65, 0.19)),
    ),
    cafe_café_bistro_terrace_bakery_restaurant_diner_bar_pub=_room(
        "#f4cc80",
        Prop("window", 0.5, 0.48, 0.42),
        *_row("paper lantern", 0.26, 0.26, 0.12, 0.88),
        Prop("chair", 0.12, 0.97, 0.42),
        _TABLE._replace(x=0.58),
        ledges=(Prop("teacup", 0.44, 0.65, 0.17), Prop("cake", 0.72, 0.65, 0.2)),
    ),
    library_bookshop_bookstore_study=_room(
        "#e2c08a",
        Prop("bookshelf", 0.24, 0.8, 0.62),
        Prop("bookshelf", 0.76, 0.8, 0.62),
        Prop("armchair", 0.5, 0.98, 0.4),
        ledges=(Prop("books", 0.16, 0.98, 0.13), Prop("lamp", 0.84, 0.98, 0.28)),
    ),
    room_interior_parlour_lounge_attic_indoors=_room(
        "#9dc0d8",
        _WINDOW,
        Prop("fireplace", 0.76, 0.8, 0.36),
        Prop("armchair", 0.28, 0.98, 0.42),
        ledges=(Prop("clock", 0.68, 0.45, 0.15), Prop("flowers", 0.86, 0.45, 0.22)),
    ),
    bedroom_nursery=_room("#dccbe9", _WINDOW, Prop("bed", 0.62, 0.97, 0.46), ledges=(Prop("lamp", 0.12, 0.95, 0.3),)),
    studio_workshop_office_classroom_laboratory=_room(
        "#dcc49a",
        _WINDOW._replace(x=0.7, height=0.4, foot=0.44),
        Prop("bookshelf", 0.18, 0.82, 0.56),
        _TABLE,
        ledges=(Prop("palette", 0.54, 0.65, 0.17), Prop("lamp", 0.82, 0.65, 0.24)),
    ),
    underwater_reef_seabed_aquarium_undersea_rockpool=Place(
        (
            Band(0.88, 0.04, "#e8d09a", "#d9b870"),
            *_row("seaweed", 0.94, 0.56, 0.5, 0.06),
            Prop("coral", 0.24, 0.98, 0.44, "#f0705e"),
            Prop("coral", 0.78, 0.98, 0.38, "#f290b0"),
            Prop("clownfish", 0.74, 0.4, 0.2),
            Prop("tropical fish", 0.26, 0.3, 0.2),
        ),
        Sky("#4fa3e0", "#233a78"),
        rank=-1,
    ),
    space_galaxy_cosmos_universe=Place(
        (Prop("planet", 0.34, 0.86, 0.44), Prop("rocket", 0.8, 0.74, 0.3)), _NIGHT._replace(light=(1, 1, 1)), rank=0
    ),
)
