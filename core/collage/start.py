"""Where a run's patches start: as they were left, fitted to the target or to a sketch, or at random."""

import torch
from torch import Tensor

from ..artwork import Patch
from ..runtime.studio import Studio
from .sketch import Sketch, sketch
from .table import Table

_CHOICE = 10  # cut-outs on offer to each patch of a sketch. Offered all, they would all take the plainest.


def first_sketch(table: Table, studio: Studio) -> Sketch | None:
    """Only a run from prompts alone has one."""
    c = table.commission
    if c.earlier or c.target is not None or not (table.critic and c.settings.steps):
        return None
    under = table.bare(table.first_ground).expand(1, 3, *c.canvas)
    return sketch(table.critic, under, c.one_subject, c.settings.steps, table.transforms.generator, studio)


@torch.no_grad()
def first_patches(table: Table, drawn: Sketch | None, studio: Studio) -> tuple[Tensor, Tensor]:
    """Patches and sources for each individual: the best of the starts that are searched."""
    settings = table.commission.settings
    if settings.search == 1:
        return _start(table, drawn, studio)
    tried = []
    for done in range(settings.search):
        studio.report(done / settings.search, note="trying starts")
        patches, sources = _start(table, drawn, studio)
        tried.append((patches, sources, table.judge(table.draw(patches, sources, table.first_ground)[0])[0]))
    patches, sources, losses = (torch.cat(column) for column in zip(*tried, strict=True))
    best = losses.argsort()[: settings.population]
    return patches[best], sources[best]


def _start(table: Table, drawn: Sketch | None, studio: Studio) -> tuple[Tensor, Tensor]:
    c = table.commission
    batch, kept = c.settings.population, len(c.earlier or ())
    patches, sources = table.transforms.scattered(batch, c.count, c.one_subject)
    if c.earlier:
        patches[:, :kept], sources[:, :kept] = c.earlier.patches, c.earlier.sources
    wish = drawn.over(table.bare(table.first_ground)) if drawn else c.target
    if wish is None:
        return patches, sources
    where, choice = (4 * (drawn.alpha + 0.01).log(), _CHOICE) if drawn else (0.0, None)
    # Large patches first, each where the picture is most wrong.
    smallness = torch.linspace(0, 1, c.count - kept, device=patches.device).expand(batch, -1)
    some = min((c.count - kept) // 12 + 1, 64)
    for first in range(kept, c.count, some):
        studio.check()
        picture = table.draw(patches[:, :first], sources[:, :first], table.first_ground)[0]
        rows, sizes = slice(first, first + some), smallness[:, first - kept : first - kept + some]
        patches[:, rows], sources[:, rows] = table.fitter.fit(picture, wish.expand_as(picture), sizes, where, choice)
        patches[:, rows, Patch.ORDER] = 0.1 + 0.7 * sizes
    return patches, sources
