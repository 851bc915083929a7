"""Composition: prompts for parts of the canvas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from ..imaging.masks import as_mask
from ..imaging.pictures import size_of, with_long_side
from ..objectives.critic import Prompt
from ..runtime import limits
from ..runtime.errors import AtelierError
from .library.library import Library

_MASK_SIDE = 256  # px


@dataclass(frozen=True)
class Region:
    prompt: Prompt
    library: Library | None = None  # patches that start here come from this library alone


def tidy(prompt: str) -> str:
    limits.at_most(len(prompt), 10_000, "characters in a prompt")
    return " ".join(prompt.replace("\ufeff", "").split())


def grid_regions(text: str, library: Library | None = None) -> tuple[Region, ...]:
    """A line for each row, with `|` between prompts. Neighbours overlap by half, as the paper's 3×3 do.

    A row with one prompt uses it all the way across. An empty prompt leaves its place free.
    """
    rows = [[tidy(cell) for cell in re.split("[|｜]", line)] for line in text.splitlines() if tidy(line)]
    columns = max(map(len, rows), default=1)
    limits.at_most(len(rows) * columns, limits.REGIONS, "regions")
    for number, row in enumerate(rows, 1):
        if len(row) not in (1, columns):
            raise AtelierError(f"Row {number} of the regions has {len(row)} prompts where another has {columns}.")
    across, down = 1 / (columns + 1), 1 / (len(rows) + 1)
    return tuple(
        Region(Prompt(prompt, (column * across, row * down, (column + 2) * across, (row + 2) * down)), library)
        for row, prompts in enumerate(rows)
        for column, prompt in enumerate(prompts * (columns // len(prompts)))
        if prompt
    )


def mask_region(prompt: str, mask: Tensor, library: Library | None = None) -> Region:
    """A prompt for wherever the mask is white."""
    mask = as_mask(mask).cpu()
    # Each pixel keeps the most that it stands for, or a thin mark on a large mask would fade away.
    mask = F.adaptive_max_pool2d(mask, with_long_side(size_of(mask), min(_MASK_SIDE, max(size_of(mask)))))
    rows, columns = (mask[0, 0] > 0.1 * mask.max()).nonzero(as_tuple=True)
    if not tidy(prompt) or len(rows) == 0:
        raise AtelierError("A masked region needs a prompt, and a mask that is white somewhere.")
    height, width = mask.shape[2:]
    box = (
        int(columns.min()) / width,
        int(rows.min()) / height,
        (int(columns.max()) + 1) / width,
        (int(rows.max()) + 1) / height,
    )
    return Region(Prompt(tidy(prompt), box, mask / mask.max()), library)


def critic_prompts(prompt: str, regions: Sequence[Region], views: int) -> list[Prompt]:
    """What the critic is asked. The prompt for the whole weighs as much as all the regions together."""
    limits.at_most(len(regions), limits.REGIONS, "regions")
    each = max(1, views // max(len(regions), 1))
    parts = [Prompt(r.prompt.text, r.prompt.box, r.prompt.mask, 1 / len(regions), each) for r in regions]
    return [*parts, Prompt(tidy(prompt), views=views)] if tidy(prompt) else parts
