"""Checked, frozen settings. A default, its range and its help are written once, on a field.

The nodes, the command line and the node reference are all generated from those fields.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar
from unicodedata import normalize

from PIL import ImageColor
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from .errors import AtelierError

Rgb = tuple[float, float, float]
T = TypeVar("T")
S = TypeVar("S", bound="Settings")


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

    def but(self: S, **changes: Any) -> S:
        """A copy with some values changed, checked again."""
        return type(self)(**{**dict(self), **changes})


def setting(
    default: T, about: str, low: float | None = None, high: float | None = None, *, advanced: bool = False
) -> T:
    """A field of a `Settings` class."""
    return Field(default, description=about, ge=low, le=high, json_schema_extra={"advanced": advanced})


def seed_setting() -> int:
    return setting(0, "The same seed gives the same picture.", 0, 2**63 - 1)


def parse_colour(text: str) -> Rgb:
    """Read `#fff`, `FFFFFF`, `white` or `rgb(255, 255, 255)`."""
    name = "".join(normalize("NFKC", text).split()).strip("\"'")
    try:
        red, green, blue = ImageColor.getrgb(re.sub(r"^(?=([0-9a-fA-F]{3}){1,2}$)", "#", name))[:3]
    except ValueError:
        raise AtelierError(f"{text[:40]!r} is not a colour: write it like #fa0, FFAA00 or orange.") from None
    return min(red, 255) / 255, min(green, 255) / 255, min(blue, 255) / 255


def parse_palette(text: str) -> tuple[Rgb, ...]:
    """Read colours separated by commas, semicolons or white space."""
    return tuple(parse_colour(word) for word in re.findall(r"\w+\([^)]*\)|[^\s,;]+", normalize("NFKC", text)))


def hex_colour(colour: Iterable[float]) -> str:
    return "#" + "".join(f"{round(min(max(part, 0), 1) * 255):02x}" for part in colour)


def _tidy_colours(text: str) -> str:
    return " ".join(map(hex_colour, parse_palette(text)))


def _tidy_colour(text: str) -> str:
    return hex_colour(parse_colour(text)) if text.strip() else ""


# Both may be empty, and are kept as `#rrggbb`.
ColourText = Annotated[str, AfterValidator(_tidy_colour)]
PaletteText = Annotated[str, Field(max_length=2048), AfterValidator(_tidy_colours)]
