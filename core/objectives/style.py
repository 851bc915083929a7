"""Gatys's content and style losses, on VGG16."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor, nn

from ..imaging.pictures import per_channel
from ..imaging.strips import in_strips
from ..runtime.models import find_weights, loading
from ..runtime.studio import Studio

VGG = "vgg16.tv_in1k"
# Index in torchvision's `features`, and output channels, up to conv4_1.
_CONVOLUTIONS = {0: 64, 2: 64, 5: 128, 7: 128, 10: 256, 12: 256, 14: 256, 17: 512}
_POOL_AFTER = (2, 7, 14)
_STYLE = {0: 0.5, 5: 1.0, 10: 1.0, 17: 0.7}  # relu1_1 to relu4_1, and their weights
HALO = 48  # rows of context around a strip: relu4_1's reach, rounded up to its stride
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
_SMOOTHNESS_WEIGHT = 20  # against pixel noise, which VGG barely sees


class Vgg(nn.Module):
    def __init__(self, widths: Sequence[int] = tuple(_CONVOLUTIONS.values())) -> None:
        """Built empty, to be loaded."""
        super().__init__()
        self.features = nn.ModuleDict(
            {
                str(index): nn.Conv2d(before, after, 3, padding=int(index > 0), device="meta")
                for index, before, after in zip(_CONVOLUTIONS, (3, *widths), widths, strict=False)
            }
        )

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
            self._content = features(vgg, subject, rows).content.float()
            total = sum(weight for _, weight in styles)
            each = [[g * (weight / total) for g in features(vgg, p, rows).grams] for p, weight in styles]
            self._grams = [torch.stack(layer).sum(0) for layer in zip(*each, strict=True)]
            # Each layer counts by its relative error, so that any inspiration pulls about as hard.
            self._weights = [w / (g.square().sum() + 1) for w, g in zip(_STYLE.values(), self._grams, strict=True)]
            self._content_weight = 1 / (self._content.square().mean() + 1)

    def __call__(self, picture: Tensor) -> Tensor:
        grams, content = features(self._vgg, picture, self._rows)
        pairs = zip(grams, self._grams, self._weights, strict=True)
        style = torch.stack([(gram - wanted).square().sum() * weight for gram, wanted, weight in pairs]).sum()
        likeness = F.mse_loss(content.float(), self._content) * self._content_weight
        return self._strength * style + likeness + _SMOOTHNESS_WEIGHT * _total_variation(picture)


def _total_variation(picture: Tensor) -> Tensor:
    return picture.diff(dim=2).square().mean() + picture.diff(dim=3).square().mean()
