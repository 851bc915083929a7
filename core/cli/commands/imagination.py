"""The inspiration procedure's commands."""

from argparse import Namespace

from ...files.images import load_picture, save_picture
from ...imagination.comparison import compare
from ...imagination.transfer import ImagineSettings, imagine
from ..arguments import (
    PICTURE,
    Commands,
    add_command,
    add_files,
    add_result,
)
from ..options import path, read_settings
from ..outputs import add_output
from ..results import Results, optional_picture
from ..terminal import TerminalStudio


def run_dirdist(given: Namespace, studio: TerminalStudio) -> Results:
    """Print how differently two pictures run, from 0 to 1."""
    found = compare(load_picture(given.first), load_picture(given.second), draw=bool(given.fields), studio=studio)
    for picture, file in ((found.map, given.map), (found.fields, given.fields)):
        if file and picture is not None:
            save_picture(picture, file)
    return {"distance": round(found.distances[0], 6)}


def run_imagine(given: Namespace, studio: TerminalStudio) -> Results:
    """Give a subject the texture of an inspiration."""
    subject, inspirations = load_picture(given.subject), [load_picture(file) for file in given.inspirations]
    settings = read_settings(given, ImagineSettings)
    picture = imagine(
        subject, inspirations, settings, weights=given.weights, mask=optional_picture(given.mask), studio=studio
    )
    save_picture(picture, given.output)
    return {"output": str(given.output)}


def register(commands: Commands) -> None:
    one = add_command(commands, run_imagine, ImagineSettings, "subject")
    add_result(one, PICTURE, "OUT.png")
    one.add_argument("inspirations", type=path, nargs="+", metavar="INSPIRATION")
    one.add_argument("--weights", type=float, nargs="+", metavar="W", help="One for each inspiration.")
    add_files(one, mask="White where the inspiration applies.")

    one = add_command(commands, run_dirdist, None, "first", "second")
    add_output(one, PICTURE, "--map", metavar="PATH", help="Save the per-pixel map.")
    add_output(one, PICTURE, "--fields", metavar="PATH", help="Save both direction fields.")
