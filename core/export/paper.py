"""Sizes of paper, as people write them."""

import math
import re
from typing import Annotated
from unicodedata import normalize

from pydantic import AfterValidator, Field

from ..runtime.errors import AtelierError

Millimetres = tuple[float, float]  # height and width, in the order of a size in pixels

INCH = 25.4  # mm
_UNITS = {
    r"mm|millimet(er|re)s?": 1,
    r"cm|centimet(er|re)s?": 10,
    r"m|met(er|re)s?": 1000,
    r"in\.?|inch(es)?|[\"”“]|''|′′": INCH,
}
_SHORTEST, _LONGEST = 5, 20_000  # mm, of a side


def _series(letter: str, long: int, short: int) -> dict[str, Millimetres]:
    """ISO 216: each size is the one before cut in half, rounded down."""
    sizes: dict[str, Millimetres] = {}
    for number in range(9):
        sizes[f"{letter}{number}"] = long, short
        long, short = short, long // 2
    return sizes


_AMERICAN = {"letter": (11, 8.5), "legal": (14, 8.5), "tabloid": (17, 11), "ledger": (17, 11), "a3+": (19, 13)}
PAPERS = (
    _series("a", 1189, 841)
    | _series("b", 1414, 1000)
    | {name: (long * INCH, short * INCH) for name, (long, short) in _AMERICAN.items()}
)


def paper_size(text: str, aspect: float) -> Millimetres:
    """The paper for a picture whose width over its height is `aspect`.

    A name turns to suit the picture, unless `portrait` or `landscape` is added. One length is the picture's long side.
    """
    typed = "".join(normalize("NFKC", text).lower().split()).strip("“”")
    name, turn = (
        re.sub(r"portrait|landscape|^din|^iso|^us|[-,()\"']", "", typed),
        re.search("portrait|landscape", typed),
    )
    if name in PAPERS:
        long, short = PAPERS[name]
        return (short, long) if (turn[0] == "landscape" if turn else aspect > 1) else (long, short)
    lengths = _lengths(typed)
    if not lengths:
        raise AtelierError(
            f"{text[:40]!r} is not a print size: write the width, height and unit, like 60x80cm, 210x297mm or 8x10in, "
            "or a paper's name, like A3 or letter."
        )
    if not _SHORTEST <= min(lengths) <= max(lengths) <= _LONGEST:
        raise AtelierError(f"A print's sides must be from {_SHORTEST} mm to {_LONGEST // 1000} m, not {text[:40]}.")
    if len(lengths) == 1:
        return lengths[0] * min(1 / aspect, 1), lengths[0] * min(aspect, 1)
    return lengths[1], lengths[0]


def _lengths(typed: str) -> list[float]:
    """One or two lengths in mm, or none if that is not what was typed. The last unit serves for both."""
    lengths, unit = [], math.nan
    for side in reversed(re.split(r"[x×✕*]|by", typed)):
        # Three digits after a comma could be thousands or a fraction.
        found = re.fullmatch(r"(\d+(?:\.\d+|,\d{1,2})?)(\D*)", side)
        if found and found[2]:
            unit = next((size for word, size in _UNITS.items() if re.fullmatch(word, found[2])), math.nan)
        lengths.append(float(found[1].replace(",", ".")) * unit if found else math.nan)
    return lengths[::-1] if len(lengths) <= 2 and not any(map(math.isnan, lengths)) else []


def _checked(text: str) -> str:
    if text := text.strip():
        paper_size(text, 1)
    return text


PrintSizeText = Annotated[str, Field(max_length=100), AfterValidator(_checked)]  # may be empty
