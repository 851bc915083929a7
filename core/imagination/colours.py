"""Moves colours between pictures, so that style transfer only has to find the texture."""

import torch
from torch import Tensor

from ..imaging.pictures import shrink

_SAMPLE_SIDE = 256  # px, plenty for a mean and a covariance
_LEAST_VARIANCE = 1e-3  # keeps a grey or flat picture's noise from being stretched into colour
_NEAR_BLACK = 0.1  # below this value, hue and saturation are noise, so they fade to grey


def match_colours(picture: Tensor, reference: Tensor) -> Tensor:
    """The picture with the mean and covariance of the reference's colours."""
    (mean, spread, axes), (new_mean, new_spread, new_axes) = _principal_axes(picture), _principal_axes(reference)
    matrix = (new_axes * new_spread) @ new_axes.T @ (axes / spread) @ axes.T
    return (torch.einsum("ij,bjhw->bihw", matrix, picture - mean) + new_mean).clamp_(0, 1)


def _principal_axes(picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The colours' mean, their standard deviation along each principal axis, and those axes."""
    pixels = shrink(picture, _SAMPLE_SIDE)[0].flatten(1)
    variances, axes = torch.linalg.eigh(pixels.cov(correction=0) + _LEAST_VARIANCE * torch.eye(3))
    return pixels.mean(1).view(1, 3, 1, 1), variances.sqrt(), axes


def with_hue_and_saturation(picture: Tensor, reference: Tensor) -> Tensor:
    """HSV with the value of `picture` and the rest from `reference`. That is a scaling of the reference's RGB."""
    lifted = reference + (_NEAR_BLACK - reference.amax(1, keepdim=True)).clamp_(min=0)
    return lifted.mul_(picture.amax(1, keepdim=True) / lifted.amax(1, keepdim=True))
