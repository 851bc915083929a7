"""The command that exports an artwork."""

from argparse import Namespace

from ...export.formats import check_export, export_artwork
from ...export.settings import ExportSettings
from ...files.artwork_file import load_artwork
from ..options import read_settings
from ..results import Results, reported
from ..terminal import TerminalStudio

_LARGEST_FILM = 1920  # px; `--size` is meant for the picture, and may be a print's


def run_render(given: Namespace, studio: TerminalStudio) -> Results:
    settings, artwork = read_settings(given, ExportSettings), load_artwork(given.artwork)
    check_export(artwork, given.output, settings, format=given.format)
    studio.compile(*map(type, artwork.layers))
    share = 0.3 if given.timelapse else 1
    exported = export_artwork(artwork, given.output, settings, format=given.format, studio=studio.part(0, share))
    results = reported(exported, given.output)
    if given.timelapse:
        film = settings.but(size=settings.size and min(max(settings.size, 2), _LARGEST_FILM))
        export_artwork(artwork, given.timelapse, film, format="timelapse", studio=studio.part(share, 1))
    return results
