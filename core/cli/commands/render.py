"""The command that exports an artwork."""

from argparse import Namespace

from ...export.formats import RenderSettings, check_timelapse_name, export_artwork, export_timelapse
from ...export.timelapse import TimelapseSettings
from ...files.artwork_file import load_artwork
from ..arguments import (
    EXPORT,
    Commands,
    add_command,
    add_result,
)
from ..options import read_settings
from ..outputs import Output, add_output
from ..results import Results
from ..terminal import TerminalStudio


def run_render(given: Namespace, studio: TerminalStudio) -> Results:
    """Take an artwork out as a picture of any size, SVG or layered PSD."""
    settings, artwork = read_settings(given, RenderSettings), load_artwork(given.artwork)
    film = TimelapseSettings(frames=given.frames)
    studio.compile()
    export_artwork(artwork, given.output, settings, studio=studio)
    if given.timelapse:
        side = min(max(settings.size or film.size, 2), 1920)
        export_timelapse(artwork, given.timelapse, film.but(size=side), studio=studio)
    return {"output": str(given.output)}


def register(commands: Commands) -> None:
    one = add_command(commands, run_render, RenderSettings, "artwork")
    add_result(one, EXPORT, "OUT.png|.svg|.psd")
    add_output(
        one, Output(check_timelapse_name), "--timelapse", metavar="PATH", help="Also save a timelapse, as .webp."
    )
    one.add_argument("--frames", type=int, default=TimelapseSettings().frames, help="Frames in the timelapse.")
