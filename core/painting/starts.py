"""Where the strokes of a pass start: where the canvas is most wrong, and where that matters most."""

import math

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.sampling import sample_starts
from ..render.view import View
from ..runtime.devices import constant
from .scene import Scene
from .schedule import Pass

# Starts are drawn in proportion to the need for paint raised to a power, which grows from pass to pass.
_COVERING_POWER, _FIRST_POWER, _ADDED_POWER = 0.1, 1.5, 3.5
_FREED = 0.5  # the share of these preferences that full freedom takes away
_NEED_FLOOR = 0.004  # about one level in 255, which no stroke could mend
_IMPORTANCE_GAIN = 5.0  # on the last pass's logits
_MASK_GAIN = 12.0  # so that none starts outside a mask
# Strokes of one pass are kept this many half-widths apart, in the first pass and in the last.
_FIRST_APART, _LAST_APART = 6.0, 3.5
_PACKING = 0.6  # but no further than this share of an even spread
_OVERHANG = 0.7  # half-widths past the border, which strokes otherwise reach from one side only


def covers(this: Pass, medium: Medium, scene: Scene) -> bool:
    """Whether this pass is there to cover the canvas. The others go to where it is wrong."""
    return this.level == 0 and len(medium.colours) != 1 and scene.focus is None


def classic_logits(need: Tensor, this: Pass, medium: Medium, scene: Scene) -> Tensor:
    power = _COVERING_POWER if covers(this, medium, scene) else _FIRST_POWER + _ADDED_POWER * this.level**0.5
    return power * (1 - _FREED * medium.freedom) * (need + _NEED_FLOOR).log()


def draw_starts(
    logits: Tensor, this: Pass, medium: Medium, scene: Scene, view: View, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Points `[B, N, 2]` from the view's corner, and their log-probabilities."""
    if scene.importance is not None:
        logits = logits + _IMPORTANCE_GAIN * (1 - _FREED * medium.freedom) * this.level * view.fitted(scene.importance)
    for allowed in (scene.mask, scene.focus, scene.occupied()):
        if allowed is not None:
            logits = logits + _MASK_GAIN * (view.fitted(allowed).clamp(max=0.5) + 1e-3).log()
    extent, covering = scene.frame(view)[1], covers(this, medium, scene)
    evenly = scene.spacing * math.sqrt(medium.strokes / this.count)
    apart = (_FIRST_APART + (_LAST_APART - _FIRST_APART) * this.level) * this.width + medium.distance * scene.spacing
    window = None if covering else max(round(view.scale * min(_PACKING * evenly, apart)), 3)
    starts, log_probability = sample_starts(logits, this.count, window, extent, generator)
    if covering and scene.mask is None:
        middle = constant(extent, starts.device) / 2
        starts = starts + (starts - middle) / middle * (_OVERHANG * this.width)
    return starts, log_probability
