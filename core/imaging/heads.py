"""Finds the heads and eyes of animals, and of people who don't face the camera.

A small network does it, which ships with Atelier. benchmarks/build_head_finder.py makes its weights.
"""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from ..runtime.initialising import without_weights
from ..runtime.jobs import job
from .faces import Face, find_faces
from .pictures import Size, blur, resize, scaled, size_of

WEIGHTS = Path(__file__).with_suffix(".safetensors")
# MobileNetV2's stages, as far as a stride of 16: the channels of each, its blocks, and the stride of its first.
_STAGES = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1))
_EXPANSION, _STRIDE = 6, 16
_SIDES = (480, 224)  # px of a square with the area that is searched: for small heads, and for large ones
_LONGEST = 4  # times that side, for a strip
_FACE_RADII = (0.56, 0.74)  # of a head, across and down, in sides of its face
_AGREED = 0.45  # how likely a head the finder must think a face, or the cascade has erred
_HEAD_EDGE, _SURE_HEAD, _SURE_EYE = 0.7, 0.9, 0.45  # of the finder's maps
_AROUND_A_HEAD = 3.0  # σ in px of the margin in which a face is sought
_MOST_HEADS, _LESSER_HEAD = 3, 0.08  # besides faces; one with under this share of the main one's area is background


class Heads(NamedTuple):
    """Maps `[1, 1, H, W]` of how likely each place is to be part of one."""

    heads: Tensor
    eyes: Tensor


class Head(NamedTuple):
    """One head, as maps of the whole picture."""

    area: Tensor
    eyes: Tensor
    face: Face | None = None  # of a person who faces the camera


class _InvertedResidual(nn.Sequential):
    def __init__(self, given: int, made: int, stride: int) -> None:
        wide = _EXPANSION * given
        depthwise = nn.Conv2d(wide, wide, 3, stride, 1, groups=wide)
        super().__init__(nn.Conv2d(given, wide, 1), nn.ReLU6(True), depthwise, nn.ReLU6(True), nn.Conv2d(wide, made, 1))
        self.residual = given == made

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x) if self.residual else super().forward(x)


class HeadFinder(nn.Module):
    """The first half of MobileNetV2, with its normalisation folded in, and three layers that read its features."""

    def __init__(self) -> None:
        super().__init__()
        stem = nn.Conv2d(3, 32, 3, 2, 1), nn.ReLU6(True), nn.Conv2d(32, 32, 3, 1, 1, groups=32), nn.ReLU6(True)
        self.body, given = nn.Sequential(*stem, nn.Conv2d(32, 16, 1)), 16
        for made, blocks, stride in _STAGES:
            for block in range(blocks):
                self.body.append(_InvertedResidual(given, made, 1 if block else stride))
                given = made
        self.body.extend([nn.Conv2d(given, _EXPANSION * given, 1), nn.ReLU6(True)])
        hidden = nn.Conv2d(_EXPANSION * given, 32, 1), nn.ReLU(), nn.Conv2d(32, 32, 3, 1, 1), nn.ReLU()
        self.reader = nn.Sequential(*hidden, nn.Conv2d(32, 4 * 2, 3, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        """The logits of heads and of eyes, at an eighth of the resolution."""
        features = self.body(((pictures - 0.45) / 0.225).contiguous(memory_format=torch.channels_last))
        return F.pixel_shuffle(self.reader(features), 2)


@torch.no_grad()
def find_heads(picture: Tensor, size: Size) -> Heads:
    """The maps of one picture, at `size` and on the CPU."""
    found, own = [], size_of(picture)
    for side in _SIDES:
        cells = scaled(own, side / _STRIDE / max(math.sqrt(math.prod(own)), max(own) / _LONGEST))
        logits = _finder(picture.device)(resize(picture, (cells[0] * _STRIDE, cells[1] * _STRIDE)))
        found.append(resize(logits.sigmoid().contiguous(), size))
    return Heads(*torch.maximum(*found).cpu().split(1, 1))


def each_head(picture: Tensor, size: Size, search: Callable[[Tensor, Tensor], list[Face]] = find_faces) -> list[Head]:
    """People who face the camera, and then the surest of the other heads. `size` has a long side of about 256 px."""
    from scipy import ndimage  # which would slow the host's start

    (likely, eyes), heads = find_heads(picture, size), list[Head]()
    for face in search(picture, blur((likely > _HEAD_EDGE).float(), _AROUND_A_HEAD)):
        area = face.ellipse((0, 0, *_FACE_RADII), size)
        if (likely * area).sum() > _AGREED * area.sum():
            heads.append(Head(area, area * eyes, face))
    taken = sum((head.area for head in heads), torch.zeros_like(likely))
    labels, count = ndimage.label((likely[0, 0] > _HEAD_EDGE).numpy())
    parts = [torch.from_numpy(labels == number + 1)[None, None].float() for number in range(count)]
    parts = [part for part in parts if (part * taken).max() < 0.5 and (part * likely).max() > _SURE_HEAD]
    parts.sort(key=lambda part: -float((part * eyes).sum()))
    for part in parts[:_MOST_HEADS]:
        if (part * eyes).max() > _SURE_EYE and part.sum() > _LESSER_HEAD * parts[0].sum().maximum(taken.sum()):
            heads.append(Head(blur(part, 1.5), part * eyes))
    return heads


@functools.cache
@job
def _finder(device: torch.device) -> HeadFinder:
    with without_weights():
        finder = HeadFinder()
    finder.load_state_dict({name: value.float() for name, value in load_file(WEIGHTS).items()}, assign=True)
    return finder.to(device)
