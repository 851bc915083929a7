"""Which pixels of an artwork to render."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..imaging.pictures import Size, resize, shrink, size_of
from ..imaging.sampling import read
from .capacity import PairCapacity


@dataclass(frozen=True)
class View:
    """A window on a canvas of `canvas` pixels."""

    canvas: Size
    size: Size
    top: int = 0
    left: int = 0
    capacity: PairCapacity | None = None  # for a view that is drawn in a loop's steps

    @classmethod
    def whole(cls, canvas: Size, capacity: PairCapacity | None = None) -> "View":
        return cls(canvas, canvas, capacity=capacity)

    @property
    def scale(self) -> int:
        """Pixels in one unit of the marks' coordinates."""
        return max(self.canvas)

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.size[0]), slice(self.left, self.left + self.size[1])

    def grown(self, margin: int) -> "View":
        size = (self.size[0] + 2 * margin, self.size[1] + 2 * margin)
        return replace(self, size=size, top=self.top - margin, left=self.left - margin)

    def enlarged(self, times: int) -> "View":
        (height, width), (rows, columns) = self.canvas, self.size
        return View(
            (height * times, width * times), (rows * times, columns * times), self.top * times, self.left * times
        )

    def pieces(self, side: int) -> Iterator["View"]:
        height, width = self.size
        for top in range(0, height, side):
            for left in range(0, width, side):
                size = (min(side, height - top), min(side, width - left))
                yield View(self.canvas, size, self.top + top, self.left + left)

    def centres(self, device: torch.device) -> tuple[Tensor, Tensor]:
        """The y of each row and the x of each column, in pixels of the whole canvas."""
        height, width = self.size
        return (
            torch.arange(height, device=device) + (self.top + 0.5),
            torch.arange(width, device=device) + (self.left + 0.5),
        )

    def fitted(self, picture: Tensor) -> Tensor:
        """`stretched`, from a picture that may be much finer than this view."""
        if size_of(picture) == (1, 1):
            return picture.expand(-1, -1, *self.size)
        if self.size == self.canvas:
            return resize(picture, self.size)
        return self.stretched(shrink(picture, self.scale))

    def stretched(self, picture: Tensor) -> Tensor:
        """This window's part of a picture that is stretched over the whole canvas."""
        y, x = self.centres(picture.device)
        points = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)[None]
        return read(picture, points, self.canvas[::-1]).permute(0, 3, 1, 2)
