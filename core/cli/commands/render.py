"""The command that exports an artwork."""

from argparse import Namespace
from functools import partial

from ...export.formats import check_export, export_artwork, format_for, format_named
from ...export.settings import ExportSettings
from ...files.artwork_file import load_artwork
from ..arguments import EXPORT, Commands, add_command, add_result
from ..options import read_settings
from ..outputs import Output, add_output
from ..results import Results, reported
from ..terminal import TerminalStudio

_LARGEST_FILM = 1920  # px; `--size` is meant for the picture, and may be a print's


def run_render(given: Namespace, studio: TerminalStudio) -> Results:
    """Take an artwork out as a print of any size, SVG, layered PSD, a plot or separations."""
    settings, artwork = read_settings(given, ExportSettings), load_artwork(given.artwork)
    check_export(artwork, given.output, settings, format=given.format)
    studio.compile()
    share = 0.3 if given.timelapse else 1
    exported = export_artwork(artwork, given.output, settings, format=given.format, studio=studio.part(0, share))
    results = reported(exported, given.output)
    if given.timelapse:
        film = settings.but(size=settings.size and min(max(settings.size, 2), _LARGEST_FILM))
        export_artwork(artwork, given.timelapse, film, format="timelapse", studio=studio.part(share, 1))
    return results


def register(commands: Commands) -> None:
    one = add_command(commands, run_render, ExportSettings, "artwork")
    add_result(one, EXPORT, "OUT.png|.svg|.psd")
    either = one.add_mutually_exclusive_group()
    for name in ("plotter", "separations"):
        either.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=format_named(name).about)
    film = Output(partial(format_for, name="timelapse"))
    add_output(one, film, "--timelapse", metavar="PATH", help="Also save a timelapse, as .webp.")
