"""Gatys's content and style losses, on VGG16 or on a slim copy of it."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from ..imaging.pictures import per_channel
from ..imaging.strips import in_strips
from ..runtime.initialising import without_weights
from ..runtime.jobs import job
from ..runtime.models import find_weights, loading
from ..runtime.studio import Studio

VGG = "vgg16.tv_in1k"
SLIM_WEIGHTS = Path(__file__).with_name("slim_vgg.safetensors")  # from benchmarks/build_slim_vgg.py
# Index in torchvision's `features`, and output channels, up to conv4_1.
_CONVOLUTIONS = {0: 64, 2: 64, 5: 128, 7: 128, 10: 256, 12: 256, 14: 256, 17: 512}
_POOL_AFTER = (2, 7, 14)
_STYLE = {0: 0.5, 5: 1.0, 10: 1.0, 17: 0.7}  # relu1_1 to relu4_1, and their weights
HALO = 48  # rows of context around a strip: relu4_1's reach, rounded up to its stride
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
_SMOOTHNESS_WEIGHT = 20  # against pixel noise, which VGG barely sees
# A Gram matrix's first eigenvector, which is about the mean feature, makes the loss far steeper than all the rest do.
# Errors along it count by this share, and the whole counts for more to make up.
_FIRST_AXIS_SHARE, _MAKING_UP = 0.3, 2.2


class Vgg(nn.Module):
    @without_weights()
    def __init__(self, widths: Sequence[int] = tuple(_CONVOLUTIONS.values())) -> None:
        """Built empty, to be loaded."""
        super().__init__()
        self.features = nn.ModuleDict(
            {
                str(index): nn.Conv2d(before, after, 3, padding=int(index > 0))
                for index, before, after in zip(_CONVOLUTIONS, (3, *widths), widths, strict=False)
            }
        )
        self.adapters = nn.ParameterList()  # a slim copy's: for each style layer, from its channels to VGG's

    def forward(self, picture: Tensor) -> list[Tensor]:
        x = (picture - per_channel(_MEAN, picture)) / per_channel(_DEVIATION, picture)
        # Zero padding would draw a frame around the picture.
        x = F.pad(x, (1, 1, 1, 1), mode="replicate")
        x = x.to(next(self.parameters()).dtype, memory_format=torch.channels_last)
        found = []
        for index in _CONVOLUTIONS:
            x = self.features[str(index)](x)
            x = F.max_pool2d(x, 2).relu() if index in _POOL_AFTER else x.relu_()
            if index in _STYLE:
                found.append(x)
        return found


def load_vgg(studio: Studio) -> Vgg:
    def build() -> Vgg:
        vgg = Vgg()
        path = find_weights(VGG, f"timm/{VGG}", "model.safetensors", studio, tensors=vgg.state_dict())
        with loading(path), safe_open(path, "pt") as file:
            vgg.load_state_dict({name: file.get_tensor(name).clone() for name in vgg.state_dict()}, assign=True)
        dtype = studio.dtype
        return vgg.requires_grad_(False).to(dtype=dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    return studio.model(VGG, build)


@functools.lru_cache(maxsize=2)
@job
def load_slim_vgg(device: torch.device, dtype: torch.dtype) -> Vgg:
    """It ships with Atelier, and takes about a quarter of VGG's time."""
    tensors = load_file(SLIM_WEIGHTS)
    slim = Vgg([len(tensors[f"features.{index}.bias"]) for index in _CONVOLUTIONS])
    slim.adapters.extend(tensors[f"adapters.{number}"] for number in range(len(_STYLE)))
    slim.load_state_dict(tensors, assign=True)
    return slim.requires_grad_(False).to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]


class Features(NamedTuple):
    grams: list[Tensor]
    content: Tensor


def features(vgg: Vgg, picture: Tensor, rows: int) -> Features:
    def of_strip(strip: Tensor, own: slice) -> Features:
        maps = vgg(strip)
        if own != slice(0, picture.shape[2]):
            maps = [each[:, :, own.start >> depth : own.stop >> depth] for depth, each in enumerate(maps)]
        counts = [(picture.shape[2] >> depth) * (picture.shape[3] >> depth) for depth in range(len(maps))]
        return Features([_Gram.apply(each, count) for each, count in zip(maps, counts, strict=True)], maps[-1])

    strips = in_strips(of_strip, picture, rows, HALO)
    if len(strips) == 1:
        return strips[0]
    grams = [torch.stack(layer).sum(0) for layer in zip(*(strip.grams for strip in strips), strict=True)]
    return Features(grams, torch.cat([strip.content for strip in strips], 2))


class _Gram(torch.autograd.Function):
    """FᵀF / count. Being symmetric, its gradient is one matrix product where autograd would take two."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor, count: int) -> Tensor:
        pixels = maps.permute(0, 2, 3, 1)
        ctx.save_for_backward(pixels)
        ctx.count = count
        flat = pixels.flatten(0, 2)
        if flat.dtype == torch.float16:  # whose range the plain sum would pass
            return ((flat / count**0.5).T @ (flat / count**0.5)).float()
        return (flat.T @ flat).float() / count

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (pixels,) = ctx.saved_tensors
        both = (gradient + gradient.T) / ctx.count
        return (pixels @ both.to(pixels.dtype)).permute(0, 3, 1, 2), None


class Style(NamedTuple):
    picture: Tensor
    weight: float


class StyleLoss:
    """The imagination's objective at one resolution."""

    def __init__(self, vgg: Vgg, subject: Tensor, styles: Sequence[Style], strength: float, rows: int) -> None:
        self._vgg, self._strength, self._rows = vgg, strength, rows
        with torch.no_grad():
            total = sum(weight for _, weight in styles)
            each = [[g * (weight / total) for g in features(vgg, p, rows).grams] for p, weight in styles]
            self._grams = [torch.stack(layer).sum(0) for layer in zip(*each, strict=True)]
            adapters = [each.float() for each in vgg.adapters] or [None] * len(_STYLE)
            self._metrics = list(map(_metric, self._grams, adapters, _STYLE.values()))
            self._content = features(vgg, subject, rows).content
            self._content_metric = None if (last := adapters[-1]) is None else last.T @ last / len(last)
            self._content_weight = 1 / (self._mean_square(self._content) + 1)

    def __call__(self, picture: Tensor) -> Tensor:
        grams, content = features(self._vgg, picture, self._rows)
        errors = ((gram - wanted) @ each for gram, wanted, each in zip(grams, self._grams, self._metrics, strict=True))
        style = torch.stack([(error * error.T).sum() for error in errors]).sum()
        likeness = self._mean_square(content - self._content) * self._content_weight
        return self._strength * style + likeness + _SMOOTHNESS_WEIGHT * _total_variation(picture)

    def _mean_square(self, maps: Tensor) -> Tensor:
        """Over VGG's own channels."""
        if self._content_metric is None:
            return maps.float().square().mean()
        return (_Gram.apply(maps, maps[0, 0].numel()) * self._content_metric).sum()


def _metric(wanted: Tensor, adapter: Tensor | None, weight: float) -> Tensor:
    """The matrix M with which an error E in a Gram matrix costs the trace of EMEM."""
    gram = wanted if adapter is None else adapter @ wanted @ adapter.T
    axis = torch.ones_like(gram[0])
    for _ in range(4):
        axis = F.normalize(gram @ axis, dim=0)
    metric = torch.eye(len(gram), device=gram.device) - (1 - _FIRST_AXIS_SHARE) * torch.outer(axis, axis)
    # Each layer counts by its relative error, so that any inspiration pulls about as hard.
    metric *= (_MAKING_UP * weight / (gram.square().sum() + 1)).sqrt()
    return metric if adapter is None else adapter.T @ metric @ adapter


def _total_variation(picture: Tensor) -> Tensor:
    return picture.diff(dim=2).square().mean() + picture.diff(dim=3).square().mean()
