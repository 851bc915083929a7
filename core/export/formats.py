"""The table of formats, which the nodes, the command line and the messages all read. A new format is one row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..artwork import Artwork
from ..files.artwork_file import SUFFIX, artwork_bytes
from ..files.picture_formats import PICTURE_FORMATS
from ..files.writing import save, save_new
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.studio import Studio
from . import plotter, psd, raster, separations, svg, webp
from .request import Product, Request
from .settings import ExportSettings, RenderSettings, TimelapseSettings


@dataclass(frozen=True)
class Format:
    name: str  # the node's choice; its first word is enough elsewhere
    suffixes: tuple[str, ...]
    about: str
    make: Callable[[Request], Product]
    check: Callable[[Request], object] = lambda request: request.page  # refuses, quickly, all that `make` would
    sure_side: int = limits.SIDE  # px; up to this size, no artwork is too large for it
    replaces: bool = True  # whether it may take the place of an older file

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


ARTWORK = Format(
    "atelier", (SUFFIX,), "The artwork itself, to render, edit or resume.",
    lambda request: Product(artwork_bytes(request.artwork)), replaces=False,
)  # fmt: skip
_PICTURES = [
    Format(each.suffixes[0][1:], each.suffixes, f"A {each.name} picture.", raster.make, raster.check, each.longest_side)
    for each in PICTURE_FORMATS
]
# A file's ending chooses the first format that has it. The later ones are asked for by name.
FORMATS = (
    ARTWORK,
    *_PICTURES,
    Format("svg", (".svg",), "A drawing with one shape for each mark.", svg.make),
    Format("psd", (".psd",), "A Photoshop document in layers.", psd.make, psd.check, psd.SURE_SIDE),
    Format("timelapse (webp)", (".webp",), "A film of the artwork being made.", webp.make, webp.check),
    Format("plotter (svg)", (".svg",), "Lines for a pen plotter or a laser cutter.", plotter.make, plotter.check),
    Format(
        "separations (png)", (".png", ".tif", ".tiff"), "A grey picture for each ink, for riso or screen printing.",
        separations.make, separations.check,
    ),
)  # fmt: skip


class Exported(NamedTuple):
    files: tuple[Path, ...]  # the main one first
    note: str  # a sentence for the user, or nothing
    figures: Mapping[str, float]  # those of the note, for programs


def format_named(name: str) -> Format:
    for each in FORMATS:
        if name.strip().lower() in (each.name, each.name.split()[0]):
            return each
    raise AtelierError(f"There is no format {name[:40]!r}: choose from {', '.join(each.name for each in FORMATS)}.")


def format_for(path: Path, name: str | None = None) -> Format:
    """The format of this name, or else the one that the file's ending asks for."""
    choices = [format_named(name)] if name else FORMATS
    for each in choices:
        if path.suffix.lower() in each.suffixes:
            return each
    endings = ", ".join(dict.fromkeys(each.suffix for each in choices))
    what = f"{choices[0].name.split()[0]} output" if name else "an artwork"
    raise AtelierError(f"Can't save {what} as {path.name}: end the name in {endings}.")


def check_export(
    artwork: Artwork, path: Path | str, settings: RenderSettings | None = None, *, format: str | None = None
) -> None:
    """Refuse at once what `export_artwork` would refuse."""
    format_for(Path(path), format).check(Request(artwork, Path(path), _completed(settings), Studio("cpu")))


@job
def export_artwork(
    artwork: Artwork,
    path: Path | str,
    settings: RenderSettings | None = None,
    *,
    format: str | None = None,
    replace: bool = True,
    text: Mapping[str, str] | None = None,
    studio: Studio | None = None,
) -> Exported:
    """Write an artwork in a format of `FORMATS`.

    Only a file at `path` itself is ever replaced, and never an artwork. Any other name that is taken gets a number.
    """
    kind, request = (
        format_for(Path(path), format),
        Request(artwork, Path(path), _completed(settings), studio or Studio(), text),
    )
    kind.check(request)
    product = kind.make(request)
    main = save(product.contents, request.path, replace=replace and kind.replaces)
    extras = [save_new(contents, main.with_name(main.stem + ending)) for ending, contents in product.extras]
    return Exported((main, *extras), product.note, product.figures)


def export_timelapse(
    artwork: Artwork, path: Path | str, settings: TimelapseSettings | None = None, *, studio: Studio | None = None
) -> Exported:
    film = ExportSettings(**dict(settings or TimelapseSettings()))
    return export_artwork(artwork, path, film, format="timelapse", studio=studio)


def _completed(settings: RenderSettings | None) -> ExportSettings:
    return ExportSettings(**dict(settings or ()))
