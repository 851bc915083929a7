"""What is measured about a collage."""

import torch
from PIL import Image
from skimage.metrics import structural_similarity
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.artwork import Cutout, Patch, PatchLayer
from comfyui_atelier.core.imaging.pictures import blur, luma, opaque, resize, size_of, with_long_side
from comfyui_atelier.core.render.atlas import Atlas
from comfyui_atelier.core.render.patches import draw_patches, levels, stamps
from comfyui_atelier.core.render.view import View


def areas(artwork: core.Artwork) -> tuple[Tensor, Tensor]:
    """How many pixels of each patch show, and how many it has on the canvas."""
    layer, view = artwork.layers[-1], View.whole(with_long_side(artwork.size, 512))
    order = layer.patches[:, Patch.ORDER].argsort(stable=True)
    patches, sources = layer.patches[order][None], layer.sources[order][None]
    blanks = [Cutout("", Image.new("RGBA", each.image.size, "white")) for each in layer.cutouts]
    for blank, cutout in zip(blanks, layer.cutouts, strict=True):
        blank.image.putalpha(cutout.image.getchannel("A"))
    atlas = Atlas(blanks, zip(sources[0].tolist(), levels(patches[0], view).tolist(), strict=True), patches.device)

    def shown(ordered: bool) -> Tensor:
        """A white patch's red multiplier adds one to the picture's red for each pixel of it that shows."""
        marks = stamps(patches.requires_grad_(), sources, torch.ones(sources.shape), atlas, view)
        red = draw_patches(marks, atlas, view, ordered)[:, 0].sum()
        return torch.autograd.grad(red, patches)[0][0, order.argsort(), Patch.RED]

    return shown(True), shown(False)


def visibility(artwork: core.Artwork) -> float:
    """How much of a patch shows, at the lower quartile."""
    shown, whole = areas(artwork)
    return float((shown / whole.clamp(min=1e-3)).quantile(0.25))


def commonest_share(artwork: core.Artwork) -> float:
    """By number, or by the area that shows if that is more."""
    sources, shown = artwork.layers[-1].sources, areas(artwork)[0]
    return float(max(sources.bincount().max() / len(sources), sources.bincount(shown).max() / shown.sum()))


def keeps_hues(layer: PatchLayer) -> bool:
    tints = layer.patches[:, Patch.TINT]
    return bool((tints.amax(1) - tints.amin(1)).max() < 1e-3 and not layer.patches[:, Patch.HUE].any())


def from_afar(picture: Tensor, target: Tensor) -> float:
    """SSIM in grey at 32²."""
    first, second = (luma(resize(opaque(each), (32, 32)))[0, 0].numpy() for each in (picture, target))
    return float(structural_similarity(first, second, data_range=1))


def silhouette(artwork: core.Artwork) -> Tensor:
    """`[1, 1, H, W]`: the blurred, thresholded alpha."""
    return (blur(core.render_artwork(artwork, 448, background=False)[:, 3:], 2.0) > 0.5).float()


def spill_and_gaps(artwork: core.Artwork, shape: Tensor) -> tuple[float, float]:
    """Paper outside a shape and gaps inside it, as shares of its area."""
    paper = core.render_artwork(artwork, 512, background=False)[:, 3:] > 0.6
    inside = resize(shape, size_of(paper)) > 0.5
    return float((paper & ~inside).sum() / inside.sum()), float((inside & ~paper).sum() / inside.sum())
