"""Optical flow from torchvision's RAFT (Teed and Deng, 2020), for those who have its weights and a GPU."""

import torch
from torch import Tensor, nn

from ..imaging.pictures import resize, size_of, with_long_side
from ..runtime.devices import constant

_SIDE, _LEAST_SIDE, _STRIDE = 512, 128, 8  # px; the last two are the network's own demands


@torch.no_grad()
def raft_flow(model: nn.Module, before: Tensor, after: Tensor) -> Tensor:
    """With the model bound to it, a `Flow`."""
    weights, shape = next(model.parameters()), size_of(before)
    height, width = (max(side // _STRIDE * _STRIDE, _LEAST_SIDE) for side in with_long_side(shape, _SIDE))
    first, second = (2 * resize(each, (height, width)).to(weights).contiguous() - 1 for each in (before, after))
    pixels = model(first, second)[-1].float()
    return pixels * constant((shape[1] / width, shape[0] / height), pixels.device).view(1, 2, 1, 1) / max(shape)
