"""Turns the user's scans of brush marks and of paper into what a medium holds."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image
from torch import Tensor

from ..artwork import Medium, Scan
from ..artwork.medium import SCAN_SIDE
from ..imaging.pictures import blur, cover, luma, opaque, shrink, single, size_of, split_alpha, to_image
from ..render.textures import MARK_SIDE
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.settings import hex_colour

_SHEET_SIDE = 1536  # px at which marks are sought
_FAINTEST = 0.12  # the least that a mark stands out from its sheet
_SPECK = 0.08  # a mark with less paint than this share of the largest is dirt
_GAP = 0.012  # of the sheet's side; bits of paint this close belong to one mark
_FLATTEST = 0.0015  # the least deviation of a paper's tone
_SHADING = 0.02  # of a paper's side; slower changes of tone are the lamp's, not the paper's
_LEAST_GRAIN = 0.4


@job
def with_brushes(medium: Medium, sheets: Sequence[Tensor]) -> Medium:
    """The medium, painting with the marks on these sheets. Each is dark on light, or has alpha."""
    marks = [mark for number, sheet in enumerate(sheets, 1) for mark in _marks(sheet, f"Brush scan {number}")]
    limits.at_most(len(marks), limits.BRUSHES, "brush marks")
    # The stroke itself becomes a plain box, so that the mark alone gives its outline.
    return medium.but(brushes=tuple(marks), texture="marks", blunt=3, fray=0.05, dryness=0)


def with_paper(medium: Medium, paper: Tensor) -> tuple[Medium, Tensor]:
    """The medium on this paper or canvas, and the square of it that is laid over the artwork's long side."""
    _check_size(paper := single(paper, "paper"), "The paper")
    square = cover(opaque(paper).cpu(), (min(*size_of(paper), 2 * SCAN_SIDE),) * 2)
    tone = luma(cover(square, (SCAN_SIDE, SCAN_SIDE)))
    tooth = tone - blur(tone, _SHADING * SCAN_SIDE)
    if (deviation := float(tooth.std())) < _FLATTEST:
        raise AtelierError("The paper is one flat colour: scan it so that its grain shows, or set ground instead.")
    scan = Scan(side=SCAN_SIDE, pixels=to_image(0.5 + tooth / (8 * deviation)).tobytes())
    support, grain = "paper" if medium.support == "smooth" else medium.support, max(medium.grain, _LEAST_GRAIN)
    return medium.but(
        paper=scan, support=support, grain=grain, ground=hex_colour(square.mean((0, 2, 3)).tolist())
    ), square


def _check_size(scan: Tensor, name: str) -> None:
    limits.at_most(math.prod(size_of(scan)), limits.SCAN_PIXELS, f"pixels in {name.lower()}")


def _marks(sheet: Tensor, name: str) -> Iterator[Scan]:
    from scipy import ndimage  # which would slow the host's start

    _check_size(sheet := single(sheet, "brush scan"), name)
    picture, alpha = split_alpha(sheet)
    tone = shrink(picture.amin(1, keepdim=True) if alpha is None else 1 - alpha, _SHEET_SIDE)[0, 0].cpu().numpy()
    # The sheet's own tone is that of its border, so light marks on a dark sheet work too.
    paint = (
        abs(tone - np.median(np.concatenate([tone[0], tone[-1], tone[:, 0], tone[:, -1]])))
        if alpha is None
        else 1 - tone
    )
    if (strongest := ndimage.uniform_filter(paint, 3).max()) < _FAINTEST:
        raise AtelierError(f"{name} is blank: give dark marks on a light sheet, or marks with alpha.")
    paint = ((paint / strongest - 0.15) / 0.7).clip(0, 1)
    labels, count = ndimage.label(ndimage.maximum_filter(paint > 0.3, 1 + round(_GAP * max(paint.shape))))
    amounts = ndimage.sum(paint, labels, range(1, count + 1))
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if amounts[label - 1] >= _SPECK * amounts.max():
            yield _upright(paint[box] * (labels[box] == label))


def _upright(mark: np.ndarray) -> Scan:
    """The mark turned to run down the rows from its heavier end, and stretched to fill a square."""
    y, x = np.indices(mark.shape).reshape(2, -1)
    (yy, xy), (_, xx) = np.cov(y, x, aweights=mark.ravel(), ddof=0)
    degrees = math.degrees(math.atan2(2 * xy, xx - yy) / 2) - 90
    image = Image.fromarray((mark * 255).astype(np.uint8)).rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    inner = image.crop(image.point(lambda level: 255 * (level > 60)).getbbox()).resize((MARK_SIDE - 8,) * 2)
    pixels = np.pad(np.asarray(inner), 4)
    first, last = np.split(pixels, 2)
    return Scan(side=MARK_SIDE, pixels=(pixels if first.sum() >= last.sum() else pixels[::-1, ::-1]).tobytes())
