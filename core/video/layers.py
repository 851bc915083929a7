"""What a video is painted in. That is one layer in the artist's medium, a little calmer, or ink over a wash."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import Size
from ..painting.artist import Artist
from . import pen_and_wash
from .settings import AnimateSettings

_OVERSAMPLING = 2  # times, at most; a third would double a frame's time
_TOOTH = 0.35  # of a still's. The support stays where it is, so a strong tooth looks like a dirty window.
_RELIEF = 0.85  # of a still's, since ridges glitter as they move
# The blooms in a wash belong to the paper too. So they are weakened, and the strokes, which move, vary more instead.
_BLOOMS, _BROKEN = 0.3, 1.5


def _unchanged(values: Tensor) -> Tensor:
    return values


class Layer(NamedTuple):
    artist: Artist
    settings: AnimateSettings
    subject: Callable[[Tensor], Tensor] = _unchanged  # what it paints of some frames
    printed: Callable[[Tensor], Tensor] = _unchanged  # what becomes of its strokes

    def at(self, shape: Size) -> "Layer":
        """For frames of this size."""
        medium = self.artist.medium
        times = min(medium.resolution // max(shape), _OVERSAMPLING)
        return self._replace(artist=self.artist.with_medium(medium.but(resolution=times * max(shape))))


def layers(artist: Artist, settings: AnimateSettings) -> list[Layer]:
    """The lowest first."""
    chosen = [Layer(artist, settings)]
    if settings.wash and pen_and_wash.suits(artist.medium):
        chosen = [Layer(*pen_and_wash.wash(artist, settings)), Layer(*pen_and_wash.pen(artist, settings))]
    return [each._replace(artist=each.artist.with_medium(_calmed(each.artist.medium))) for each in chosen]


def _calmed(medium: Medium) -> Medium:
    """The scene runs off the frame, so there is no margin."""
    if medium.compositor == "glaze":
        medium = medium.but(streaks=medium.streaks * _BLOOMS, broken_colour=min(medium.broken_colour * _BROKEN, 1))
    return medium.but(margin=0, grain=medium.grain * _TOOTH, relief=medium.relief * _RELIEF)
