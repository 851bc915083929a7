"""A timelapse: a painting stroke by stroke, and a collage as it was optimised."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from PIL import Image

from ..artwork import Artwork, Layer, PatchLayer, StrokeLayer
from ..imaging.pictures import on_white, output_size
from ..render.artworks import render_image
from ..runtime.studio import Studio
from . import parts
from .settings import TimelapseSettings

FRAME_RATE = 24  # frames a second


def frames(
    artwork: Artwork, settings: TimelapseSettings | None = None, *, studio: Studio | None = None
) -> Iterator[Image.Image]:
    """Frames are made one at a time, so a long timelapse can go straight to a file."""
    settings, studio = settings or TimelapseSettings(), studio or Studio()
    height, width = output_size(artwork.size, settings.size)
    even = (0, 0, max(width // 2 * 2, 2), max(height // 2 * 2, 2))
    for frame in range(settings.frames):
        done, share = divmod(len(artwork.layers) * frame / (settings.frames - 1), 1)
        begun = [_partway(layer, share) for layer in artwork.layers[int(done) : int(done) + 1]]
        so_far = replace(artwork, layers=(*artwork.layers[: int(done)], *begun))
        here = studio.part(frame / settings.frames, (frame + 1) / settings.frames)
        image = render_image(so_far if frame == settings.frames - 1 else _hurried(so_far), settings.size, studio=here)
        yield (on_white(image) if artwork.transparent else image).crop(even)


def _hurried(artwork: Artwork) -> Artwork:
    """Without the oversampling that makes a small picture match a print, which a passing frame doesn't need."""
    layers = (
        replace(layer, medium=layer.medium.but(resolution=0)) if isinstance(layer, StrokeLayer) else layer
        for layer in artwork.layers
    )
    return replace(artwork, layers=tuple(layers))


def _partway(layer: Layer, share: float) -> Layer:
    if isinstance(layer, StrokeLayer):
        # The first strokes are the largest, so they are given the most time.
        return parts.first_marks(layer, round(len(layer) * share**2.5))
    if len(layer.history) < 2:
        return parts.some_patches(layer, parts.lowest_first(layer)[: round(len(layer) * share)])
    return _between_keyframes(layer, share * (len(layer.history) - 1))


def _between_keyframes(layer: PatchLayer, time: float) -> PatchLayer:
    (before, sources), (after, later) = layer.history[int(time) : int(time) + 2]
    # A patch that was pasted again elsewhere jumps; the rest glide.
    glides = (sources == later) & ((after - before)[:, :2].norm(dim=1) < 0.1)
    patches = torch.lerp(before, after, glides[:, None] * (time % 1))
    return replace(layer, patches=patches, sources=sources, pinned=torch.zeros_like(glides))
