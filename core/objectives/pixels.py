"""Plain distances between pictures."""

import torch.nn.functional as F
from torch import Tensor


def squared_error(picture: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
    if weight is None:
        return F.mse_loss(picture, target)
    return ((picture - target).square() * weight).mean()


def log_l1(picture: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
    """Over the whole batch. The floor stops a picture that is already exact from taking all of the gradient."""
    error = (picture - target).abs()
    return ((error if weight is None else error * weight).mean() + 1e-3).log()


def psnr(picture: Tensor, target: Tensor) -> float:
    return -10 * float(F.mse_loss(picture, target).log10())
