"""An artwork taken apart, for formats that keep its marks or passes separate."""

from collections.abc import Iterator
from dataclasses import replace

from ..artwork import Artwork, Patch, PatchLayer, StrokeLayer


def first_marks(layer: StrokeLayer, count: int) -> StrokeLayer:
    return replace(layer, strokes=layer.strokes[:count], passes=(count,))


def passes(layer: StrokeLayer) -> Iterator[StrokeLayer]:
    for strokes in layer.strokes.split(list(layer.passes)):
        yield replace(layer, strokes=strokes, passes=(len(strokes),))


def lowest_first(layer: PatchLayer) -> list[int]:
    return layer.patches[:, Patch.ORDER].argsort(stable=True).tolist()


def some_patches(layer: PatchLayer, rows: list[int]) -> PatchLayer:
    return replace(
        layer, patches=layer.patches[rows], sources=layer.sources[rows], pinned=layer.pinned[rows], history=()
    )


def is_summed(layer: StrokeLayer | PatchLayer) -> bool:
    """Whether the layer's marks can't be laid over each other one at a time."""
    return isinstance(layer, PatchLayer) and layer.blend != "paper"


def flattened_part(artwork: Artwork) -> tuple[Artwork, tuple[StrokeLayer | PatchLayer, ...]]:
    """The background with everything up to the last summed blend, and the layers above that."""
    cut = max((index + 1 for index, layer in enumerate(artwork.layers) if is_summed(layer)), default=0)
    return replace(artwork, layers=artwork.layers[:cut]), artwork.layers[cut:]
