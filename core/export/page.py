"""Where an artwork lies on the exported page."""

import math
from dataclasses import dataclass

from PIL import Image

from ..artwork import Artwork
from ..imaging.pictures import Size, output_size, scaled
from ..render.artworks import render_image
from ..render.view import View
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.studio import Studio
from .paper import INCH, paper_size
from .settings import ExportSettings

PRINT_DPI = 300.0


@dataclass(frozen=True)
class Page:
    """Both views are windows on the artwork's canvas, and may reach beyond it."""

    sheet: View  # the whole page, with its bleed
    picture: View  # the part of it that is drawn on; the rest is blank paper
    dpi: float

    @classmethod
    def of(cls, artwork: Artwork, settings: ExportSettings) -> "Page":
        dpi = settings.dpi or (None if settings.print_size else artwork.dpi) or PRINT_DPI
        if dpi < 1:
            raise AtelierError(f"A print needs at least 1 dpi, not {dpi:g}.")
        if settings.print_size and settings.size:
            raise AtelierError("Give a size in pixels or a print size, not both: dpi sets the pixels of a print.")
        bleed = settings.bleed * dpi / INCH
        if settings.print_size:
            paper = paper_size(settings.print_size, artwork.size[1] / artwork.size[0])
            trim = [side * dpi / INCH for side in paper]
        else:
            trim = list(output_size(artwork.size, settings.size))
        height, width = (max(round(side + 2 * bleed), 1) for side in trim)
        if max(height, width) > limits.SIDE:
            advice = (
                f"{math.floor(dpi * limits.SIDE / max(height, width))} dpi" if settings.print_size else "less bleed"
            )
            raise AtelierError(
                f"The page would be {max(height, width):,} px long, and the limit is {limits.SIDE:,}: use {advice}."
            )

        if not settings.print_size:
            canvas = output_size(artwork.size, settings.size)
        elif settings.fit == "crop":
            canvas = scaled(artwork.size, max(height / artwork.size[0], width / artwork.size[1]))
            limits.at_most(max(canvas), 4 * limits.SIDE, "pixels along the picture before it is cropped")
        else:
            canvas = scaled(artwork.size, min(trim[0] / artwork.size[0], trim[1] / artwork.size[1]))
        # Where the picture reaches the trim, its marks and ground run on into the bleed.
        rows, columns = (
            whole if side > trimmed - 2 else side
            for side, trimmed, whole in zip(canvas, trim, (height, width), strict=True)
        )
        return cls(_centred(canvas, (height, width)), _centred(canvas, (rows, columns)), dpi)

    def place(self, window: View) -> tuple[int, int]:
        """The left and top of a window, in the page's own pixels."""
        return window.left - self.sheet.left, window.top - self.sheet.top

    def render(self, artwork: Artwork, background: bool, studio: Studio) -> Image.Image:
        image = render_image(artwork, background=background, studio=studio, window=self.picture)
        if self.picture == self.sheet:
            return image
        paper = Image.new(image.mode, self.sheet.size[::-1], (255, 255, 255, 0))
        paper.paste(image, self.place(self.picture))
        return paper

    def note(self) -> str:
        """What a user should know before sending the page to be printed."""
        kept = math.prod(min(shown / whole, 1) for shown, whole in zip(self.sheet.size, self.sheet.canvas, strict=True))
        if kept < 0.995:
            return f"To fill the paper, {1 - kept:.0%} of the picture was cropped."
        return "" if self.picture == self.sheet else "The paper has another shape, so the picture has blank borders."


def _centred(canvas: Size, size: Size) -> View:
    return View(canvas, size, (canvas[0] - size[0]) // 2, (canvas[1] - size[1]) // 2)
