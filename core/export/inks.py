"""The inks of an artwork that is painted from a palette, which plotters and presses need."""

import math

import numpy as np
import torch
from torch import Tensor

from ..artwork import Artwork, Stroke, StrokeLayer
from ..imaging.pictures import LUMA
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.settings import Rgb, hex_colour

PAPER = -1  # in place of an ink's number, for a stroke in the paper's own colour
_LIKE_PAPER = 0.03  # as a distance in RGB


class Inks:
    """`colours` go from light to dark, the order in which they are printed."""

    def __init__(self, artwork: Artwork, purpose: str) -> None:
        self.layers = [layer for layer in artwork.layers if isinstance(layer, StrokeLayer)]
        if len(self.layers) < len(artwork.layers):
            raise AtelierError(f"A collage can't be {purpose}: its patches are photographs, not strokes of a few inks.")
        if not all(layer.medium.colours for layer in self.layers):
            raise AtelierError(
                f"This painting can't be {purpose}, because its medium mixes a new colour for every stroke: "
                "paint it with ink, or give the medium a palette of a few colours."
            )
        self.paper = artwork.background
        self._palettes = [layer.medium.colours for layer in self.layers]
        self._nearest = [
            torch.cdist(layer.strokes[:, Stroke.COLOUR], torch.tensor(palette)).argmin(1)
            for layer, palette in zip(self.layers, self._palettes, strict=True)
        ]
        used = {
            palette[number]
            for palette, nearest in zip(self._palettes, self._nearest, strict=True)
            for number in nearest.unique().tolist()
        }
        inks = (colour for colour in used if math.dist(colour, self.paper) > _LIKE_PAPER)
        self.colours: list[Rgb] = sorted(inks, key=lambda colour: (-np.dot(colour, LUMA), colour))
        if not self.colours:
            raise AtelierError(f"This artwork can't be {purpose}: it has no strokes that show on its paper.")
        limits.at_most(len(self.colours), limits.INKS, f"inks to be {purpose}")

    def of_strokes(self, index: int) -> Tensor:
        """The number of each stroke's ink, in one layer."""
        numbers = [self.colours.index(each) if each in self.colours else PAPER for each in self._palettes[index]]
        return torch.tensor(numbers)[self._nearest[index]]

    def paper_note(self) -> str:
        return "" if min(self.paper) > 0.9 else f" It was painted for paper of the colour {hex_colour(self.paper)}."
