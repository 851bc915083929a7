"""Finds a photograph's subject: the people, animals or things that it is a picture of.

DINOv2 describes each small cell of the picture, and linear probes that ship with Atelier say which cells are the
subject's, and which are eyes. benchmarks/build_subject_finder.py makes the probes.
"""

import functools
import math
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from scipy import ndimage
from torch import Tensor, nn

from ..runtime.cache import LruCache, digest
from ..runtime.initialising import without_weights
from ..runtime.models import find_weights, loading
from ..runtime.studio import Studio
from .masks import box_around
from .pictures import blur, per_channel, resize, scaled, shrink, size_of

MODEL, PROBE = "vit_small_patch14_dinov2.lvd142m", Path(__file__).with_suffix(".safetensors")
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_CELL, _CELLS, _LONGEST = 14, 32, 4  # px; cells across a square; times that, along a strip
HEAD_CELLS = 22
_LIKENESS = 0.07  # the cosine by which a cell's vote on another falls by e
_SMALL, _MARGIN = 0.5, 0.2  # a subject whose box is under this share gets a second look, with this much around it
_SIDE, _SAME_COLOUR = 384, 0.07  # px at which the outline is drawn, and how far apart like colours are
_SNAPS = ((3, 3), (1, 3))  # the px between the neighbours that are asked, and how many times they are
_BINS, _COLOURS_SAY = 20, 1.1  # of each channel's histogram, and how much that counts beside the probe
_CRUMB, _PINHOLE = 0.05, 0.012  # of the largest part: the least that stands alone, and the least hole
_SURE = 0.8  # how likely a part must be, on the whole
_RETRY_AFTER = 600  # seconds, after a download has failed
_ON_THE_CPU = Studio("cpu")  # where guides are made, whatever the job's device

_seen = LruCache(8)  # so that another seed or library needs no new look


def describer(studio: Studio) -> nn.Module:
    def build() -> nn.Module:
        path = find_weights(MODEL, f"timm/{MODEL}", "model.safetensors", studio, retry_after=_RETRY_AFTER)
        import timm  # takes seconds

        with without_weights():
            model = timm.create_model(MODEL, dynamic_img_size=True)
        with loading(path):
            model.load_state_dict(load_file(path), assign=True)
        return model.eval().requires_grad_(False)

    return _ON_THE_CPU.model(MODEL, build)


@torch.no_grad()
def described(picture: Tensor, studio: Studio, cells: int) -> Tensor:
    """`[rows, columns, D]`."""
    own = size_of(picture)
    rows, columns = scaled(own, cells / max(math.sqrt(math.prod(own)), max(own) / _LONGEST))
    seen = resize(picture, (rows * _CELL, columns * _CELL))
    seen = (seen - per_channel(_MEAN, seen)) / per_channel(_DEVIATION, seen)
    with torch.autocast("cpu", enabled=_ON_THE_CPU.dtype == torch.bfloat16):
        tokens = _seen.get(digest(seen), lambda: describer(studio).forward_features(seen))  # type: ignore[operator]
    return tokens[0, 1:].float().unflatten(0, (rows, columns))


def agreed(values: Tensor, features: Tensor) -> Tensor:
    """Each cell's value, as the mean over the cells that are like it."""
    units = F.normalize(features.flatten(0, 1), dim=1)
    return ((units @ units.T / _LIKENESS).softmax(1) @ values.flatten()).view_as(values)


def find_subject(picture: Tensor, known: Tensor, studio: Studio) -> Tensor | None:
    """A mask of the picture's size, unless nothing stands out. The mask `known` is part of the subject."""
    cells = min(_CELLS, math.ceil(math.sqrt(math.prod(size_of(picture))) / _CELL))
    likely = _likelihood(picture, known, cells, studio)
    if not (subject := _solid(likely)).any():
        return None
    box = box_around(subject, _MARGIN)
    if subject[box].numel() < _SMALL * subject.numel():
        likely = torch.zeros_like(likely)
        likely[box] = _likelihood(picture[box], known[box], cells, studio)
        subject = subject if not (closer := _solid(likely)).any() else closer
    return (3 * blur(subject, max(size_of(subject[box])) / 400) - 1).clamp(0, 1)


def find_eyes(head: Tensor, studio: Studio) -> Tensor:
    """How likely each place in a close picture of a head is to be an eye. It errs less than the finder of heads."""
    return resize(_probed(described(head, studio, HEAD_CELLS), "eye")[None, None], size_of(head))


def _probed(features: Tensor, name: str) -> Tensor:
    weights = _probes()[name]
    return (features @ weights[:-1] + weights[-1]).sigmoid()


def _likelihood(picture: Tensor, known: Tensor, cells: int, studio: Studio) -> Tensor:
    likely = _probed(features := described(picture, studio, cells), "subject")
    likely = likely.maximum(resize(known, size_of(likely))[0, 0])
    small = shrink(picture, _SIDE)
    likely = resize(agreed(likely, features)[None, None], size_of(small))
    return resize(_snapped(_by_colour(likely, small), small), size_of(picture))


def _by_colour(likely: Tensor, picture: Tensor) -> Tensor:
    """Near its edge, the subject sheds colours that are commoner outside it, such as the sky around a bird."""
    levels = (picture[0].sqrt() * (_BINS - 1)).round().long()
    bins, inside = ((levels[0] * _BINS + levels[1]) * _BINS + levels[2]).flatten(), (likely > 0.5).float()
    counts = (torch.bincount(bins, each.flatten(), _BINS**3).view([_BINS] * 3) for each in (inside, 1 - inside))
    within, without = (
        torch.from_numpy(ndimage.gaussian_filter(each.numpy(), 0.5)).flatten() / (each.sum() + 1) for each in counts
    )
    odds = ((within + 1e-4) / (without + 1e-4)).log()[bins].view_as(likely).clamp(-3, 3)
    near = blur(inside, max(size_of(inside)) / _CELLS)
    return (likely.logit(0.02) + _COLOURS_SAY * odds * (8 * near * (1 - near)).clamp(max=1)).sigmoid()


def _snapped(likely: Tensor, picture: Tensor) -> Tensor:
    """Each pixel sides with its neighbours of like colour, which moves a cell's blunt edge onto the picture's own."""
    colour, (height, width) = blur(picture, 0.6).sqrt(), size_of(picture)
    for gap, times in _SNAPS:

        def neighbours(maps: Tensor, gap: int = gap) -> list[Tensor]:
            padded, shifts = F.pad(maps, [3 * gap] * 4, mode="replicate"), range(0, 7 * gap, gap)
            return [padded[..., y : y + height, x : x + width] for y in shifts for x in shifts]

        unlike = torch.cat([(each - colour).square().sum(1, keepdim=True) for each in neighbours(colour)])
        weights = (-unlike / (2 * _SAME_COLOUR**2)).clamp(min=-20).softmax(0)
        for _ in range(times):
            likely = (6 * (weights * torch.cat(neighbours(likely))).sum(0, keepdim=True) - 3).sigmoid()
    return ((likely - 0.07) / 0.86).clamp(0, 1)


def _solid(likely: Tensor) -> Tensor:
    """The parts that are large and sure enough, without their pinholes."""
    values = likely[0, 0].numpy()
    parts, _ = ndimage.label(values > 0.5)
    areas = np.bincount(parts.ravel(), parts.ravel() > 0)
    areas *= np.bincount(parts.ravel(), values.ravel()) > _SURE * areas
    holes, _ = ndimage.label(~(kept := (areas > _CRUMB * areas.max())[parts]))
    small = np.bincount(holes.ravel()) < _PINHOLE * areas.max()
    return torch.from_numpy(kept | small[holes]).float()[None, None]


@functools.cache
def _probes() -> dict[str, Tensor]:
    return load_file(PROBE)
