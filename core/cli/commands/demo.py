"""The demo."""

from argparse import Namespace

from ...artwork import Artwork, PatchLayer, StrokeLayer
from ...collage.optimizer import make_collage
from ...collage.settings import CollageSettings
from ...export.formats import export_artwork
from ...imagination.run import imagine
from ...imagination.settings import ImagineSettings
from ...imaging.pictures import from_image
from ...imaging.samples import sample
from ...painting.artist import load_artist
from ...painting.media import DEFAULT_MEDIUM
from ...painting.painter import paint
from ...painting.settings import PaintSettings
from ..results import Results
from ..terminal import TerminalStudio


def run_demo(given: Namespace, studio: TerminalStudio) -> Results:
    common, oil = {"seed": given.seed, "size": given.size}, load_artist(DEFAULT_MEDIUM)
    studio.compile(StrokeLayer, PatchLayer)

    def keep(artwork: Artwork, name: str) -> None:
        export_artwork(artwork, given.output / f"{name}.png", replace=False, studio=studio.part(1, 1))

    keep(paint(from_image(sample("cat")), oil, PaintSettings(**common), studio=studio.part(0, 0.1)), "painting")
    subject, inspiration = from_image(sample("rocket")), from_image(sample("gravel"))
    dream = imagine(
        subject, inspiration, ImagineSettings(seed=given.seed, effort="draft", scale=2), studio=studio.part(0.1, 0.25)
    )
    keep(paint(subject, oil, PaintSettings(**common), imagination=dream, studio=studio.part(0.25, 0.35)), "inspired")
    keep(
        make_collage(None, CollageSettings(prompt="a rooster", **common), studio=studio.part(0.35, 1)).artwork,
        "collage",
    )
    return {"output": str(given.output)}
