"""How a layer's patches combine with each other and with what is under them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..artwork import Blend, Patch
from .atlas import Atlas
from .patches import draw_patches, stamps
from .view import View

SHADOW_OPACITY = 0.7  # of the darkest shadow
_TISSUE = 0.5  # optical depth of one patch in `masked_normalised`


@dataclass(frozen=True)
class Paste:
    blend: Blend
    shadow: float = 0.0
    invert: bool = False


def paste(
    patches: Tensor,  # [B, N, Patch.COLUMNS]
    sources: Tensor,  # [B, N]
    atlas: Atlas,
    how: Paste,
    under: Tensor,  # broadcasts to [B, 3, H, W]
    view: View,
    opacity: Tensor | None = None,  # [B, N], for `paper` that is still hardening
) -> tuple[Tensor, Tensor]:
    """The patches over `under`, and their own cover `[B, 1, H, W]`."""
    order = patches[..., Patch.ORDER]
    if how.invert:
        under = 1 - under
    if how.blend == "paper":
        lowest_first = order.detach().argsort(dim=1, stable=True)
        patches, sources = patches.take_along_dim(lowest_first[..., None], 1), sources.gather(1, lowest_first)
        opacity = torch.ones_like(order) if opacity is None else opacity.gather(1, lowest_first)
        marks = stamps(patches, sources, opacity, atlas, view, how.shadow * SHADOW_OPACITY)
        colour, cover = draw_patches(marks, atlas, view, ordered=True).split([3, 1], 1)
        picture = colour + (1 - cover) * under
    else:
        weights = order_weight(order) if how.blend == "opacity" else torch.ones_like(order)
        marks = stamps(patches, sources, weights, atlas, view)
        colour, total = draw_patches(marks, atlas, view, ordered=False).split([3, 1], 1)
        cover = total.clamp(max=1)
        if how.blend != "transparency":
            colour = colour / total.clamp(min=1)
        if how.blend == "masked_normalised":
            thickness = -torch.expm1(-_TISSUE * total.clamp(min=1))
            colour, cover = colour * thickness, cover * thickness
        picture = colour + (1 - cover) * under
    picture = picture.clamp(0, 1)
    return 1 - picture if how.invert else picture, cover


def order_weight(order: Tensor) -> Tensor:
    """The paper's linear weight, for orders of 0 to 1. It is never under 1, the weight of the ground."""
    return 1 + 19 * order.clamp(0, 1)
