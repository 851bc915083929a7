"""Atelier's socket types, and the one place where the host's images and masks are converted."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from comfy_api.latest import io
from torch import Tensor

from ..core import Artwork
from ..core.collage.editor.edits import Edits

ARTIST = io.Custom("ATELIER_ARTIST")
MEDIUM = io.Custom("ATELIER_MEDIUM")
LIBRARY = io.Custom("ATELIER_LIBRARY")
REGIONS = io.Custom("ATELIER_REGIONS")
INSPIRATIONS = io.Custom("ATELIER_INSPIRATIONS")
ARTWORK = io.Custom("ATELIER_ARTWORK")


@dataclass(frozen=True)
class Artworks:
    """What an ARTWORK socket carries: a batch, as an IMAGE is."""

    each: tuple[Artwork, ...]
    edits: Edits | None = None  # of the editor that these came from


def batch(image: Tensor) -> Tensor:
    """An IMAGE in core's layout. Jobs copy what they are given, so the host's cached tensor is safe."""
    return (image if image.dim() == 4 else image[None]).permute(0, 3, 1, 2)


def pictures(image: Tensor | None) -> Sequence[Tensor]:
    return () if image is None else batch(image).split(1)


def masks(mask: Tensor | None, invert: bool = False) -> Sequence[Tensor]:
    """None for Load Image's placeholder, which stands for a file with no mask."""
    if mask is None or (mask.shape[-2:] == (64, 64) and not mask.any()):
        return ()
    planes = mask.reshape(-1, 1, *mask.shape[-2:])
    return (1 - planes.float() if invert else planes).split(1)


def artworks(value: Artworks | None) -> Sequence[Artwork]:
    return () if value is None else value.each


def image(made: Sequence[Tensor]) -> Tensor:
    """Pictures of one size as an IMAGE. If some have alpha, all get it."""
    if len(made) == 1:  # which may be print-sized, so it isn't copied
        return made[0].permute(0, 2, 3, 1)
    channels = max(picture.shape[1] for picture in made)
    result = torch.ones(sum(map(len, made)), *made[0].shape[2:], channels)
    for part, picture in zip(result.split([len(picture) for picture in made]), made, strict=True):
        part[..., : picture.shape[1]] = picture.permute(0, 2, 3, 1)
    return result
