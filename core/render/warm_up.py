"""Has the fused kernels compiled, or read from their cache, ahead of a timed job."""

import torch

from ..artwork import Medium, Stroke
from ..runtime.jobs import job
from .atlas import Atlas
from .patches import Stamps, draw_patches
from .strokes import draw_strokes
from .view import View


@job
def warm_up(device: torch.device) -> None:
    view, atlas = View.whole((16, 16)), Atlas((), (), device)
    stroke = torch.full((1, 1, Stroke.COLUMNS), 0.5, device=device, requires_grad=True)
    for medium in (Medium(), Medium(texture="bristle")):
        draw_strokes(stroke, medium, stroke.new_zeros(()), view).colour.sum().backward()
    numbers = torch.arange(16.0, device=device).view(1, 1, -1).requires_grad_()
    slots = torch.tensor([[[0, 4, 4]]], dtype=torch.int32, device=device)
    draw_patches(Stamps(numbers, slots), atlas, view, ordered=True).sum().backward()
