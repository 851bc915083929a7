"""Has the fused kernels compiled, or read from their cache, ahead of a job, and says so."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from ..artwork import Layer, Medium, PatchLayer, Stroke, StrokeLayer
from ..runtime.jobs import job
from ..runtime.studio import Studio
from .atlas import Atlas
from .patches import Stamps, draw_patches
from .strokes import draw_strokes
from .view import View

_VIEW = View.whole((16, 16))

_warm: set[tuple[type[Layer], torch.device]] = set()


@job
def warm_up(studio: Studio, kinds: Iterable[type[Layer]]) -> None:
    cold = [kind for kind in dict.fromkeys(kinds) if (kind, studio.device) not in _warm]
    for kind in cold:
        studio.report(0, note="Preparing to draw. After an install, this takes some seconds once.")
        drawn = _DRAW[kind](studio.device)
        studio.report(0, note="Preparing to refine.")
        drawn.backward()
        _warm.add((kind, studio.device))
    if cold:
        studio.report(0, note="Ready.")


def _strokes(device: torch.device) -> Tensor:
    stroke = torch.full((1, 1, Stroke.COLUMNS), 0.5, device=device, requires_grad=True)
    media = Medium(), Medium(texture="bristle")
    return torch.cat([draw_strokes(stroke, medium, stroke.new_zeros(()), _VIEW).colour for medium in media]).sum()


def _patches(device: torch.device) -> Tensor:
    numbers = torch.arange(16.0, device=device).view(1, 1, -1).requires_grad_()
    slots = torch.tensor([[[0, 4, 4]]], dtype=torch.int32, device=device)
    return draw_patches(Stamps(numbers, slots), Atlas((), (), device), _VIEW, ordered=True).sum()


_DRAW: dict[type[Layer], Callable[[torch.device], Tensor]] = {StrokeLayer: _strokes, PatchLayer: _patches}
