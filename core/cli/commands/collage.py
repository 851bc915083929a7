"""The collage commands."""

from argparse import Namespace

from ...artwork import PatchLayer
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
from ..options import read_settings
from ..results import Results, check_result, optional_picture, save_results
from ..terminal import TerminalStudio

_PICTURES = ("target", "guide", "shape", "focus", "background")


def run_patches(given: Namespace, studio: TerminalStudio) -> Results:
    limits.at_most(abs(given.size), limits.SIDE, "pixels on the long side")
    library = Library.from_folder(given.dir, read_settings(given, LibrarySettings), studio=studio)
    for cutout in library.cutouts:
        image = cutout.thumbnail(given.size) if given.size > 0 else cutout.image
        save_new(png_bytes(image), given.output / f"{cutout.name}.png")
    return {"output": str(given.output), "cutouts": len(library.cutouts)}


def run_collage(given: Namespace, studio: TerminalStudio) -> Results:
    settings, cutting = read_settings(given, CollageSettings), LibrarySettings(method=given.method, border=given.border)
    libraries = [Library.from_folder(folder, cutting, studio=studio.part(0, 0)) for folder in given.patches]
    library, regions = Library.merged(libraries) if libraries else None, grid_regions("\n".join(given.row))
    pictures = {name: optional_picture(getattr(given, name)) for name in _PICTURES}
    resume = given.resume and load_artwork(given.resume)

    def make(settings: CollageSettings, studio: Studio) -> Collage:
        return make_collage(library, settings, regions=regions, resume=resume, studio=studio, **pictures)

    studio.compile(PatchLayer)
    side = settings.size or (max(resume.size) if resume else 0)
    check_result(given, side, lambda: make(settings.but(steps=0, search=1), studio=studio.part(0, 0)).artwork)
    studio.keeps_unfinished = True
    made = make(settings, studio=studio)
    results = save_results(made.artwork, given, studio, source=given.target or given.background)
    return results | {"score": made.scores[-1] if made.scores else None}
