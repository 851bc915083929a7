"""The collage commands."""

from argparse import Namespace

from ...collage.library.library import Library, LibrarySettings
from ...collage.optimizer import make_collage
from ...collage.regions import grid_regions
from ...collage.settings import CollageSettings
from ...files.artwork_file import load_artwork
from ...files.images import png_bytes
from ...files.writing import save_new
from ...runtime import limits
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
from ..results import Results, optional_picture, save_results
from ..terminal import TerminalStudio


def run_patches(given: Namespace, studio: TerminalStudio) -> Results:
    """Cut out a folder of pictures, and write each cut-out as a PNG. No file is overwritten."""
    limits.at_most(abs(given.size), limits.SIDE, "pixels on the long side")
    library = Library.from_folder(given.dir, read_settings(given, LibrarySettings), studio=studio)
    for cutout in library.cutouts:
        image = cutout.thumbnail(given.size) if given.size > 0 else cutout.image
        save_new(png_bytes(image), given.output / f"{cutout.name}.png")
    return {"output": str(given.output), "cutouts": len(library.cutouts)}


def run_collage(given: Namespace, studio: TerminalStudio) -> Results:
    """Arrange cut-outs to show a prompt or a picture."""
    settings = read_settings(given, CollageSettings)
    libraries = [Library.from_folder(folder, studio=studio.part(0, 0)) for folder in given.patches]
    target, background = optional_picture(given.target), optional_picture(given.background)
    studio.compile()
    studio.keeps_unfinished = True
    made = make_collage(
        Library.merged(libraries) if libraries else None, settings, regions=grid_regions("\n".join(given.row)),
        target=target, background=background, resume=given.resume and load_artwork(given.resume), studio=studio,
    )  # fmt: skip
    return save_results(made.artwork, given, studio) | {"score": made.scores[-1] if made.scores else None}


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
    add_files(
        one, target="A picture to match.", background="A picture to paste on.", resume="An artwork to go on with."
    )
