"""Patches are fitted to a picture: large ones first, each where the collage is most wrong."""

import torch
from torch import Tensor

from ...artwork import Patch
from ...runtime.studio import Studio
from ..fitting import Fitter
from ..sketch import Sketch

_CHOICE = 10  # cut-outs on offer to each patch of a sketch. Offered all, they would all take the plainest.


def fitted_start(fitter: Fitter, sketch: Sketch | None, patches: Tensor, sources: Tensor, studio: Studio) -> None:
    """Replace every row that isn't resumed, if there is a sketch or a target."""
    generator, task = fitter.generator, fitter.generator.task
    target = sketch.over(generator.bare(generator.first_ground)) if sketch else task.target
    if target is None:
        return
    where, choice = (4 * (sketch.alpha + 0.01).log(), _CHOICE) if sketch else (0.0, None)
    kept = len(task.earlier or ())
    smallness = torch.linspace(0, 1, task.count - kept, device=patches.device).expand(len(patches), -1)
    some = min((task.count - kept) // 12 + 1, 64)
    for first in range(kept, task.count, some):
        studio.check()
        picture = generator(patches[:, :first], sources[:, :first])[0]
        rows, sizes = slice(first, first + some), smallness[:, first - kept : first - kept + some]
        patches[:, rows], sources[:, rows] = fitter.fit(picture, target.expand_as(picture), sizes, where, choice)
        patches[:, rows, Patch.ORDER] = 0.1 + 0.7 * sizes
