"""Draws paint larger than a small picture and shrinks it, so that the picture is a true proof of a print."""

import math
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..imaging.pictures import Size

MARGIN = 3  # px of context that the shrinking needs on each side
_MOST = 3  # times the pixels each way
_BOX = 0.42  # a box filter's share beside Lanczos's: alone, the one makes moiré of hatching and the other rings


def factor(resolution: int, canvas: Size) -> int:
    return min(max(math.ceil(resolution / max(canvas)), 1), _MOST)


def oversampled(
    draw: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]], colour: Tensor, alpha: Tensor, times: int
) -> tuple[Tensor, Tensor]:
    """What `draw` makes of an enlarged colour and alpha. Only its change is filtered, so the rest stays exact."""
    if times == 1:
        return draw(colour, alpha)
    large = [F.interpolate(each, scale_factor=times) for each in (colour, alpha)]
    paint, cover = (_shrunk(after - before, times) for after, before in zip(draw(*large), large, strict=True))
    return (colour + paint).clamp_(0, 1), (alpha + cover).clamp_(0, 1)


def _shrunk(picture: Tensor, times: int) -> Tensor:
    reach = MARGIN * times
    offsets = (np.arange(-reach, reach + times) + 0.5) / times - 0.5
    lanczos = np.sinc(offsets) * np.sinc(offsets / MARGIN) * (abs(offsets) < MARGIN)
    taps = (1 - _BOX) * lanczos / lanczos.sum() + _BOX * (abs(offsets) < 0.5) / times
    for _ in range(2):  # down the rows, whose slices are contiguous, and then the same on the transpose
        windows = F.pad(picture, (0, 0, reach, reach)).unfold(2, len(taps), times).unbind(-1)
        total = torch.zeros(windows[0].shape, device=picture.device)
        for window, tap in zip(windows, taps, strict=True):
            total.add_(window, alpha=tap)
        picture = total.mT
    return picture
