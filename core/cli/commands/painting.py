"""The painting commands."""

import json
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from ...artwork import Medium, StrokeLayer
from ...files.artwork_file import load_artwork
from ...files.images import list_images, load_picture, read_dpi, save_picture
from ...imaging.pictures import size_of
from ...painting.artist import Artist, choose_artist
from ...painting.decoding import decode
from ...painting.media import DEFAULT_MEDIUM, medium_named
from ...painting.painter import paint
from ...painting.revising import medium_to_repaint, revise
from ...painting.scans import with_brushes
from ...painting.settings import DecodeSettings, PaintSettings, ReviseSettings, SheetSettings
from ...painting.sheet import style_sheet
from ...runtime import limits
from ...runtime.errors import AtelierError
from ...runtime.studio import Studio
from ..batch import for_each_subject
from ..options import read_settings
from ..results import Results, check_result, optional_picture, save_results
from ..terminal import TerminalStudio


def read_medium(name: str | Path) -> Medium:
    if isinstance(name, str) or not name.is_file():
        return medium_named(str(name))
    limits.at_most(name.stat().st_size, 2**16, f"bytes in {name}")
    try:
        values = json.loads(name.read_bytes())
        return medium_named(values.pop("based_on", DEFAULT_MEDIUM)).but(**values)
    except json.JSONDecodeError as error:
        raise AtelierError(f"{name} is not valid JSON at line {error.lineno}: {error.msg}.") from None
    except (ValueError, TypeError, AttributeError):
        raise AtelierError(f"{name} is not a JSON object of a medium's settings.") from None


def _artist(given: Namespace, medium: Medium | None = None) -> Artist:
    return choose_artist(given.artist, read_medium(given.medium) if given.medium else medium)


def artist_and_materials(given: Namespace, settings: PaintSettings) -> tuple[Artist, dict[str, Any]]:
    """The artist with the user's brushes, and `over`, `direction` and `paper`."""
    over = given.over and load_artwork(given.over)
    artist = _artist(given, medium_to_repaint(over) if settings.repaint and not given.artist else None)
    scans = [file for each in given.brush for file in (list_images(each) if each.is_dir() else [each])]
    limits.at_most(len(scans), limits.BRUSHES, "brush scans")
    if scans:
        artist = artist.with_medium(with_brushes(artist.medium, [load_picture(file) for file in scans]))
    direction = load_picture(given.direction) if isinstance(given.direction, Path) else given.direction
    return artist, {"over": over, "direction": direction, "paper": optional_picture(given.paper)}


def run_paint(given: Namespace, studio: TerminalStudio) -> Results:
    settings = read_settings(given, PaintSettings)
    artist, materials = artist_and_materials(given, settings)
    over, focus, mask = materials["over"], optional_picture(given.focus), optional_picture(given.mask)
    materials["imagination"] = optional_picture(given.imagination)
    studio.compile(StrokeLayer)

    def make(one: Namespace, studio: Studio) -> dict[str, Any]:
        subject = load_picture(one.subject)
        painted = partial(paint, subject, artist, focus=focus, mask=mask, **materials)
        side = settings.size or max(over.size if over else size_of(subject))
        check_result(one, side, lambda: painted(settings=settings.but(effort="instant"), studio=studio.part(0, 0)))
        return save_results(painted(settings=settings, studio=studio), one, studio, source=one.subject)

    return for_each_subject(given, studio, make)


def run_revise(given: Namespace, studio: TerminalStudio) -> Results:
    studio.compile(StrokeLayer)
    return save_results(revise(load_artwork(given.painting), read_settings(given, ReviseSettings)), given, studio)


def run_decode(given: Namespace, studio: TerminalStudio) -> Results:
    seen = decode(load_picture(given.painting), _artist(given), read_settings(given, DecodeSettings), studio=studio)
    return {"output": str(save_picture(seen, given.output, dpi=read_dpi(given.painting)))}


def run_styles(given: Namespace, studio: TerminalStudio) -> Results:
    subject, settings = load_picture(given.image), read_settings(given, SheetSettings)
    studio.compile(StrokeLayer)
    return {"output": str(save_picture(style_sheet(subject, settings, studio=studio), given.output))}
