"""The paper's loss: the decoder must recover the subject, and β asks the painting to resemble it."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import blur
from ..objectives.dirdist import direction_field, log_dirdist
from ..objectives.pixels import log_l1
from .eye import faded, in_sight, seen
from .networks import Decoder

SIGMA = 1.5  # px at the decoder's scale, for Dirdist


class Judged(NamedTuple):
    loss: Tensor  # a scalar
    reconstruction: Tensor


class PaperLoss:
    """For subjects at the decoder's scale. The target is the subject in the medium's tones."""

    def __init__(
        self, subject: Tensor, target: Tensor, medium: Medium, realism: float, weight: Tensor | None = None
    ) -> None:
        self._subject, self._medium, self._weight = in_sight(subject, medium), medium, weight
        self._realism = realism * medium.resemblance
        # Hatching and dabs make their tones in the eye, so realism is judged from a step back.
        self._mixing = medium.distance * Decoder.SPACING
        self._from_afar = faded(blur(target, self._mixing), medium)
        self.field = direction_field(self._subject, SIGMA)

    def __call__(
        self,
        painting: Tensor,
        decoder: Callable[[Tensor], Tensor] | None,
        generator: torch.Generator,
        unaided: float = 0.0,
    ) -> Judged:
        """`unaided` is the say that the eye alone has beside the decoder. With no decoder it has all of it."""
        medium, mixed = self._medium, blur(painting, self._mixing)
        reconstruction = in_sight(mixed, medium) if decoder is None else decoder(seen(painting, medium, generator))
        miss = self._miss(reconstruction)
        if decoder is not None and unaided:
            miss = miss.lerp(self._miss(in_sight(mixed, medium)), unaided)
        loss = miss + self._realism * log_l1(faded(mixed, medium), self._from_afar, self._weight)
        return Judged(loss.mean(), reconstruction)

    def _miss(self, reconstruction: Tensor) -> Tensor:
        """A batch of crops is judged as one picture. Alone, a sky's faintest grain would matter as much as a face."""
        error = log_l1(reconstruction, self._subject, self._weight)
        return error + log_dirdist(self.field, reconstruction, SIGMA, together=True)
