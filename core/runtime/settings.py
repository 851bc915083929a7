"""Checked, frozen settings. A default, its range and its help are written once, on a field.

The nodes, the command line and the node reference are all generated from those fields.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self, get_origin
from unicodedata import normalize

from PIL import ImageColor
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from . import limits
from .errors import AtelierError

Rgb = tuple[float, float, float]

_BRITISH = {"color": "colour", "gray": "grey", "center": "centre", "alize": "alise", "imize": "imise"}
_MOST_COLOURS = 256  # in a palette
_PALETTE_LENGTH = 20 * _MOST_COLOURS  # characters


def british(name: str) -> str:
    """A name that a user typed, as Atelier spells it: ` Watercolor` gives `watercolour`."""
    return re.sub("|".join(_BRITISH), lambda found: _BRITISH[found[0]], normalize("NFKC", name).strip().lower())


@contextmanager
def explained(what: str = "") -> Iterator[None]:
    """Turn pydantic's report into one sentence."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))[:80]
        reason = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise AtelierError(": ".join(filter(None, (what, where, reason))) + ".") from None


class Record(BaseModel):
    """Data from outside, such as a file's header."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Settings(Record):
    """A record that users fill in. A bad value raises `AtelierError`."""

    def __init__(self, **values: Any) -> None:
        with explained():
            super().__init__(**values)

    @model_validator(mode="before")
    @classmethod
    def _respelled(cls, values: Any) -> Any:
        """The names of settings, and choices from a list, may be spelled the American way."""
        if not isinstance(values, dict):
            return values
        respelled, known = {}, cls.model_fields
        for typed, value in values.items():
            name = british(typed) if typed not in known and british(str(typed)) in known else typed
            is_choice = isinstance(value, str) and name in known and get_origin(known[name].annotation) is Literal
            respelled[name] = british(value) if is_choice else value
        return respelled

    def but(self, **changes: Any) -> Self:
        """A copy with some values changed, checked again."""
        return type(self)(**{**dict(self), **changes})


def setting[T](
    default: T, about: str, low: float | None = None, high: float | None = None, *, advanced: bool = False
) -> T:
    """A field of a `Settings` class."""
    return Field(default, description=about, ge=low, le=high, json_schema_extra={"advanced": advanced})


def seed_setting() -> int:
    return setting(0, "The same seed gives the same picture.", 0, 2**63 - 1)


def parse_colour(text: str) -> Rgb:
    """Read `#fff`, `FFFFFF`, `white`, `rgb(255, 255, 255)` or `255, 255, 255`."""
    name = normalize("NFKC", text).strip().strip("\"'“”‘’")
    if levels := re.fullmatch(r"(?i)(?:rgb)?[\s(\[]*(\d{1,3})[\s,;]+(\d{1,3})[\s,;]+(\d{1,3})[\s)\]]*", name):
        return _from_levels(levels.groups())
    try:
        red, green, blue = ImageColor.getrgb(re.sub(r"^(?=([0-9a-fA-F]{3}){1,2}$)", "#", "".join(name.split())))[:3]
    except ValueError:
        raise AtelierError(f"{text[:40]!r} is not a colour: write it like #fa0, orange or 255,170,0.") from None
    return min(red, 255) / 255, min(green, 255) / 255, min(blue, 255) / 255


@functools.lru_cache(maxsize=64)  # a medium asks for its colours at every step
def parse_palette(text: str) -> tuple[Rgb, ...]:
    """Read colours separated by commas, semicolons or white space. Three numbers in a row are one colour."""
    words = re.findall(r"""\w+\([^)]*\)|[^\s,;()\[\]"'“”‘’]+""", normalize("NFKC", text))
    colours: list[Rgb] = []
    for are_numbers, run in itertools.groupby(words, lambda word: word.isdecimal() and len(word) <= 3):
        together = list(run)
        colours += _from_numbers(together) if are_numbers else map(parse_colour, together)
    limits.at_most(len(colours), _MOST_COLOURS, "colours in a palette")
    return tuple(colours)


def _from_numbers(numbers: list[str]) -> list[Rgb]:
    """Levels in threes. Otherwise each must plainly be a hex code without its #, as 000 and 333 are."""
    if len(numbers) % 3 == 0 and max(map(int, numbers)) <= 255:
        return [_from_levels(numbers[start : start + 3]) for start in range(0, len(numbers), 3)]
    if all(len(each) == 3 and (len(set(each)) == 1 or not 100 <= int(each) <= 255) for each in numbers):
        return [parse_colour(each) for each in numbers]
    raise _not_levels(numbers)


def _from_levels(numbers: Sequence[str]) -> Rgb:
    red, green, blue = map(int, numbers)
    if max(red, green, blue) > 255 or max(red, green, blue) == 1:  # 1,0,0 is surely meant as red, not as black
        raise _not_levels(numbers)
    return red / 255, green / 255, blue / 255


def _not_levels(numbers: Sequence[str]) -> AtelierError:
    return AtelierError(
        f"{','.join(numbers)[:40]!r} is not a colour: give three levels out of 255 for each, or put # before hex codes."
    )


def hex_colour(colour: Iterable[float]) -> str:
    return "#" + "".join(f"{round(min(max(part, 0), 1) * 255):02x}" for part in colour)


def _tidy_colours(text: str) -> str:
    return " ".join(map(hex_colour, parse_palette(text)))


def _tidy_colour(text: str) -> str:
    return hex_colour(parse_colour(text)) if text.strip() else ""


# Both may be empty, and are kept as `#rrggbb`.
ColourText = Annotated[str, AfterValidator(_tidy_colour)]
PaletteText = Annotated[str, Field(max_length=_PALETTE_LENGTH), AfterValidator(_tidy_colours)]
