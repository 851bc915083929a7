"""The collage commands."""

from argparse import Namespace
from typing import get_args

from ...collage.library.library import Library
from ...collage.library.settings import LibrarySettings
from ...collage.optimizer import Collage, make_collage
from ...collage.regions import grid_regions
from ...collage.settings import CollageSettings
from ...files.artwork_file import load_artwork
from ...files.images import png_bytes
from ...files.writing import save_new
from ...runtime import limits
from ...runtime.studio import Studio
from ..arguments import (
    FOLDER,
    Commands,
    add_command,
    add_files,
    add_folders,
    add_picture_and_artwork,
    add_result,
)
from ..options import read_settings
from ..results import Results, check_result, optional_picture, save_results
from ..terminal import TerminalStudio

_PICTURES = ("target", "guide", "shape", "focus", "background")


def run_patches(given: Namespace, studio: TerminalStudio) -> Results:
    """Cut out a folder of pictures, and write each cut-out as a PNG. No file is overwritten."""
    limits.at_most(abs(given.size), limits.SIDE, "pixels on the long side")
    library = Library.from_folder(given.dir, read_settings(given, LibrarySettings), studio=studio)
    for cutout in library.cutouts:
        image = cutout.thumbnail(given.size) if given.size > 0 else cutout.image
        save_new(png_bytes(image), given.output / f"{cutout.name}.png")
    return {"output": str(given.output), "cutouts": len(library.cutouts)}


def run_collage(given: Namespace, studio: TerminalStudio) -> Results:
    """Arrange cut-outs to show a prompt, a picture or a shape."""
    settings, cutting = read_settings(given, CollageSettings), LibrarySettings(method=given.method, border=given.border)
    libraries = [Library.from_folder(folder, cutting, studio=studio.part(0, 0)) for folder in given.patches]
    library, regions = Library.merged(libraries) if libraries else None, grid_regions("\n".join(given.row))
    pictures = {name: optional_picture(getattr(given, name)) for name in _PICTURES}
    resume = given.resume and load_artwork(given.resume)

    def make(settings: CollageSettings, studio: Studio) -> Collage:
        return make_collage(library, settings, regions=regions, resume=resume, studio=studio, **pictures)

    studio.compile()
    side = settings.size or (max(resume.size) if resume else 0)
    check_result(given, side, lambda: make(settings.but(steps=0, search=1), studio=studio.part(0, 0)).artwork)
    studio.keeps_unfinished = True
    made = make(settings, studio=studio)
    results = save_results(made.artwork, given, studio, source=given.target or given.background)
    return results | {"score": made.scores[-1] if made.scores else None}


def register(commands: Commands) -> None:
    one = add_command(commands, run_patches, LibrarySettings, "dir")
    add_result(one, FOLDER, "OUTDIR")
    one.add_argument("--size", type=int, default=0, help="Each cut-out's long side in px. 0 keeps its own.")

    one = add_command(commands, run_collage, CollageSettings)
    add_picture_and_artwork(one)
    add_folders(one, "--patches", "A folder of cut-outs; may repeat.")
    one.add_argument(
        "--row", action="append", default=[], metavar="'A | B | C'", help="A row of regional prompts; may repeat."
    )
    cutting = LibrarySettings.model_fields
    methods = get_args(cutting["method"].annotation)
    one.add_argument("--method", choices=methods, default="auto", help=cutting["method"].description)
    one.add_argument("--border", type=float, default=0.0, metavar="B", help=cutting["border"].description)
    add_files(
        one,
        target="A picture to match.",
        guide="A doodle or any other picture, for the pose and the rough colours.",
        shape="A mask to fill, such as a word or a logo: white on black, or on transparency.",
        focus="A mask of features to draw finely and keep from the critic.",
        background="A picture to paste on.",
        resume="An artwork to go on with.",
    )
