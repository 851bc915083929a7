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
from ..batch import for_each_subject, saving
from ..options import read_settings
from ..results import Results, optional_picture
from ..terminal import TerminalStudio


def run_dirdist(given: Namespace, studio: TerminalStudio) -> Results:
    found = compare(load_picture(given.first), load_picture(given.second), draw=bool(given.fields), studio=studio)
    for picture, file in ((found.map, given.map), (found.fields, given.fields)):
        if file and picture is not None:
            save_picture(picture, file)
    return {"distance": round(found.distances[0], 6)}


def run_imagine(given: Namespace, studio: TerminalStudio) -> Results:
    inspirations, mask = [load_picture(file) for file in given.inspirations], optional_picture(given.mask)
    settings = read_settings(given, ImagineSettings)

    def make(one: Namespace, studio: Studio) -> dict[str, Any]:
        subject = load_picture(one.subject)
        picture_format(one.output).check(output_size(size_of(subject), settings.size))
        picture = imagine(subject, inspirations, settings, weights=given.weights, mask=mask, studio=studio)
        return {"output": str(save_picture(picture, one.output, dpi=read_dpi(one.subject), **saving(one)))}

    return for_each_subject(given, studio, make)
