"""The inspiration procedure's commands."""

from argparse import Namespace
from typing import Any

from ...files.images import load_picture, read_dpi, save_picture
from ...files.picture_formats import picture_format
from ...imagination.comparison import compare
from ...imagination.run import imagine
from ...imagination.settings import ImagineSettings
from ...imaging.pictures import output_size, size_of
from ...runtime.studio import Studio
from ..arguments import (
    PICTURE,
    Commands,
    add_command,
    add_files,
    add_result,
)
from ..batch import add_subjects, for_each_subject, saving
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
    """Give a subject, or each in a folder, the texture of an inspiration."""
    inspirations, mask = [load_picture(file) for file in given.inspirations], optional_picture(given.mask)
    settings = read_settings(given, ImagineSettings)

    def make(one: Namespace, studio: Studio) -> dict[str, Any]:
        subject = load_picture(one.subject)
        picture_format(one.output).check(output_size(size_of(subject), settings.size))
        picture = imagine(subject, inspirations, settings, weights=given.weights, mask=mask, studio=studio)
        return {"output": str(save_picture(picture, one.output, dpi=read_dpi(one.subject), **saving(one)))}

    return for_each_subject(given, studio, make)


def register(commands: Commands) -> None:
    one = add_command(commands, run_imagine, ImagineSettings)
    add_subjects(one, "SUBJECT", several=False)
    add_result(one, PICTURE, "OUT.png|DIR")
    one.add_argument("inspirations", type=path, nargs="+", metavar="INSPIRATION")
    one.add_argument("--weights", type=float, nargs="+", metavar="W", help="One for each inspiration.")
    add_files(one, mask="White where the inspiration applies.")

    one = add_command(commands, run_dirdist, None, "first", "second")
    add_output(one, PICTURE, "--map", metavar="PATH", help="Save the per-pixel map.")
    add_output(one, PICTURE, "--fields", metavar="PATH", help="Save both direction fields.")
