"""An artwork taken apart, for formats that keep its marks or passes separate."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import torch
from PIL import Image

from ..artwork import Artwork, Cutout, Layer, Patch, PatchLayer, StrokeLayer
from ..render.atlas import SHADOW_MARGIN, SHADOW_SIDE, silhouette
from ..render.blends import SHADOW_OPACITY
from ..render.patches import SHADOW_DROP


def titles(artwork: Artwork) -> list[str]:
    """A name for each layer, such as `Painting 1` and `Collage 2`."""
    kinds = ("Painting" if isinstance(layer, StrokeLayer) else "Collage" for layer in artwork.layers)
    return [f"{kind} {number}" for number, kind in enumerate(kinds, 1)]


def first_marks(layer: StrokeLayer, count: int) -> StrokeLayer:
    """The painting as it stood after so many strokes."""
    ends = torch.tensor([0, *layer.passes]).cumsum(0).clamp(max=count)
    return replace(layer, strokes=layer.strokes[:count], passes=tuple(ends.diff().tolist()))


def passes(layer: StrokeLayer) -> Iterator[StrokeLayer]:
    """Each pass alone. It keeps its number, with the others empty."""
    for number, strokes in enumerate(layer.by_pass()):
        counts = tuple(count * (other == number) for other, count in enumerate(layer.passes))
        yield replace(layer, strokes=strokes, passes=counts)


def lowest_first(layer: PatchLayer) -> list[int]:
    return layer.patches[:, Patch.ORDER].argsort(stable=True).tolist()


def some_patches(layer: PatchLayer, rows: list[int]) -> PatchLayer:
    return replace(
        layer, patches=layer.patches[rows], sources=layer.sources[rows], pinned=layer.pinned[rows], history=()
    )


def shadows(layer: PatchLayer) -> PatchLayer:
    """The shadows that a layer casts, as patches of their own, row for row."""

    @functools.cache
    def cast(source: int) -> Cutout:
        alpha = silhouette(layer.cutouts[source]).point(lambda level: round(level * layer.shadow * SHADOW_OPACITY))
        return Cutout(layer.cutouts[source].name, Image.merge("RGBA", [Image.new("L", alpha.size)] * 3 + [alpha]))

    used, sources = layer.sources.unique(return_inverse=True)
    patches = layer.patches.clone()
    patches[:, :2] += patches[:, Patch.SIZE, None] * torch.tensor(SHADOW_DROP)
    patches[:, Patch.SIZE] *= 1 + 2 * SHADOW_MARGIN / SHADOW_SIDE
    patches[:, Patch.TINT], patches[:, Patch.HUE], patches[:, Patch.SATURATION] = 1, 0, 1
    return replace(layer, patches=patches, sources=sources, cutouts=tuple(map(cast, used.tolist())), shadow=0.0)


def is_summed(layer: Layer) -> bool:
    """Whether the layer's marks can't be laid over each other one at a time."""
    return isinstance(layer, PatchLayer) and layer.blend != "paper"
