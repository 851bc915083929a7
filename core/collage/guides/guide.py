"""The picture that patches are packed into and held to."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from ...imaging.pictures import LUMA, blur, luma, size_of
from ...runtime.devices import constant

# Brightness, then blue and red less brightness. Blue weighs least, since the eye forgives it most.
OPPONENTS = (LUMA, (-0.15, -0.29, 0.44), (0.7, -0.59, -0.11))
WHITEST = 0.94  # of a drawing's colours: paper that is lightened further loses its texture
_OWN_TEXTURE = 0.35  # how much the sharp error counts beside the blurred one, which is blind to a cut-out's texture
_FROM_AFAR = 4.0  # how much tone counts again, blurred until no cut-out can be made out
_SPILL, _GAP = 0.35, 0.25  # in squared error, for each pixel
FEATURE_SIZE = 0.012  # σ of an eye or a beak, as a share of the long side
_FEATURE_WEIGHT = 8.0


class Guide(NamedTuple):
    colour: Tensor  # [1, 3, H, W], which goes on past the outline
    alpha: Tensor  # [1, 1, H, W]
    focus: Tensor  # [1, 1, H, W]: 1 on features, such as eyes, that must survive

    @classmethod
    def of(cls, colour: Tensor, alpha: Tensor | None = None) -> Guide:
        """A guide whose features are its small spots of strong contrast."""
        alpha = torch.ones_like(colour[:, :1]) if alpha is None else alpha
        sigma = FEATURE_SIZE * max(size_of(colour))
        near, far = (mean_within(colour, alpha, each) for each in (sigma / 2, 2.5 * sigma))
        contrast = (
            opponent(near - far).square().sum(1, keepdim=True).sqrt() * alpha * 0.7 / (luma(far) + 0.2).clamp(max=0.7)
        )
        return cls(torch.lerp(far, colour, alpha), alpha, (5 * blur(contrast, sigma / 2) - 0.6).clamp(0, 1))

    def to(self, device: torch.device | str) -> Guide:
        return Guide(*(part.to(device) for part in self))

    def over(self, under: Tensor) -> Tensor:
        return under + (self.colour - under) * self.alpha

    @property
    def weight(self) -> Tensor:
        """How much each pixel's colour counts."""
        return self.alpha * (1 + _FEATURE_WEIGHT * self.focus)

    def colour_error(self, pictures: Tensor) -> Tensor:
        """`[B]`: the weighted mean squared error inside the outline."""
        miss, weight = opponent(pictures - self.colour) * self.alpha, self.weight
        squared = _OWN_TEXTURE * miss.square() + blur(miss, max(size_of(miss)) / 130).square()
        from_afar = blur(miss[:, :1], max(size_of(miss)) / 64).square().sum((1, 2, 3)) / self.alpha.sum().clamp(min=1)
        return (squared * weight).sum((1, 2, 3)) / weight.sum().clamp(min=1) + _FROM_AFAR * from_afar

    def outline_error(self, cover: Tensor) -> Tensor:
        """`[B]`: paper outside the outline and gaps inside it. Squaring forgives the faint cover of a shadow."""
        wrong = _SPILL * (1 - self.alpha) * cover.square() + _GAP * self.alpha * (1 - cover).square()
        return wrong.sum((1, 2, 3)) / self.alpha.sum().clamp(min=1)


def opponent(pictures: Tensor) -> Tensor:
    return torch.einsum("oc,bc...->bo...", constant(OPPONENTS, pictures.device), pictures)


def mean_within(picture: Tensor, alpha: Tensor, sigma: float) -> Tensor:
    """A blur that takes in nothing from outside `alpha`."""
    return blur(picture * alpha, sigma) / blur(alpha, sigma).clamp(min=1e-4)
