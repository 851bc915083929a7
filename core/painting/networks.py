"""The small networks. Each starts as a residual of zero on something that already works."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..artwork import Medium
from ..imaging.pictures import blur
from ..imaging.strips import in_strips

GLANCE = (9, 7)  # points along and across a stroke at which the hand looks
ADJUSTMENTS = 15


class UNet(nn.Module):
    """Features at half the input's resolution. It has no normalisation, so it works alike at any size."""

    STRIDE, HALO = 8, 64

    def __init__(self, channels: int, widths: tuple[int, int, int]) -> None:
        super().__init__()
        a, b, c = widths
        self.top = _convolutions(nn.Conv2d(4 * channels, a, 3, 1, 1), nn.Conv2d(a, a, 3, 1, 1))
        self.middle = _convolutions(nn.Conv2d(a, b, 3, 2, 1), nn.Conv2d(b, b, 3, 1, 1))
        self.bottom = _convolutions(nn.Conv2d(b, c, 3, 2, 1), nn.Conv2d(c, c, 3, 1, 1), nn.Conv2d(c, b, 3, 1, 1))
        self.middle_up = _convolutions(nn.Conv2d(b, a, 3, 1, 1))
        self.top_up = _convolutions(nn.Conv2d(a, a, 3, 1, 1))

    def forward(self, picture: Tensor) -> Tensor:
        height, width = picture.shape[2:]
        x = F.pad(picture, (0, -width % self.STRIDE, 0, -height % self.STRIDE), mode="replicate")
        x = F.pixel_unshuffle(x.to(next(self.parameters()).dtype), 2).contiguous(memory_format=torch.channels_last)
        top = self.top(x)
        middle = self.middle(top)
        middle = self.middle_up(middle + F.interpolate(self.bottom(middle), scale_factor=2))
        return self.top_up(top + F.interpolate(middle, scale_factor=2))


def _convolutions(*layers: nn.Conv2d) -> nn.Sequential:
    return nn.Sequential(*(module for layer in layers for module in (layer, nn.ReLU(inplace=True))))


def _full_resolution(head: nn.Module, features: Tensor, like: Tensor) -> Tensor:
    return F.pixel_shuffle(head(features).contiguous(), 2)[..., : like.shape[2], : like.shape[3]].float()


class ArtistNetwork(nn.Module):
    """Its own eye sees the subject and the canvas, and gives fields. The hand then adjusts each traced stroke."""

    FEATURES = 48

    def __init__(self) -> None:
        super().__init__()
        self.eye = UNet(8, (self.FEATURES, 64, 96))
        self.fields_out = nn.Conv2d(self.FEATURES, 4 * 3, 1)  # start logit, and the direction's two numbers
        seen = math.prod(GLANCE) * 6 + self.FEATURES + 8
        self.hand = nn.Sequential(
            nn.Linear(seen, 384), nn.SiLU(), nn.Linear(384, 384), nn.SiLU(), nn.Linear(384, 256), nn.SiLU()
        )
        self.hand_out = nn.Linear(256, ADJUSTMENTS)
        self.ground_out = nn.Linear(6, 3)

    def look(self, subject: Tensor, canvas: Tensor, need: Tensor, level: float) -> tuple[Tensor, Tensor]:
        """The fields, and the features that the hand reads, which cover the scene padded to the stride."""
        # Each is scaled to lie about between -1 and 1.
        scene = torch.cat([2 * subject - 1, 3 * (subject - canvas), 4 * need, torch.full_like(need, level - 0.5)], 1)
        features = self.eye(scene)
        return _full_resolution(self.fields_out, features, scene), features

    def adjust(self, seen: Tensor) -> Tensor:
        return self.hand_out(self.hand(seen.to(self.hand_out.weight.dtype))).float()

    def ground(self, statistics: Tensor) -> Tensor:
        return self.ground_out(statistics.to(self.ground_out.weight.dtype)).float()


class Decoder(nn.Module):
    """Recovers the subject from a painting whose strokes are `SPACING` px apart."""

    SPACING = 9.05
    BYTES_PER_PIXEL = 1000  # forward and backward

    def __init__(self) -> None:
        super().__init__()
        self.body = UNet(3, (32, 48, 64))
        self.picture_out = nn.Conv2d(32, 4 * 3, 3, 1, 1)

    def forward(self, painting: Tensor, medium: Medium, rows: int = 2**30) -> Tensor:
        def correction(strip: Tensor, own: slice) -> Tensor:
            return _full_resolution(self.picture_out, self.body(2 * strip - 1), strip)[:, :, own]

        mixed = blur(painting, 0.7 * medium.distance * self.SPACING)  # or it would first have to cancel the marks
        return mixed + torch.cat(in_strips(correction, painting, rows, UNet.HALO), 2)


class Discriminator(nn.Module):
    """Scores each part of a picture as a photograph (1) or a reconstruction (0)."""

    def __init__(self) -> None:
        super().__init__()
        self.body = _convolutions(nn.Conv2d(3, 32, 4, 2, 1), nn.Conv2d(32, 64, 4, 2, 1), nn.Conv2d(64, 64, 4, 2, 1))
        self.score_out = nn.Conv2d(64, 1, 3, 1, 1)

    def forward(self, picture: Tensor) -> Tensor:
        return self.score_out(self.body((2 * picture - 1).to(self.score_out.weight.dtype))).float()


def initialise(network: nn.Module, generator: torch.Generator) -> None:
    """Fill a network built on the meta device. Layers named `*_out` start at zero."""
    network.to_empty(device=generator.device)
    for name, parameter in network.named_parameters():
        if "_out." in name or parameter.dim() == 1:
            nn.init.zeros_(parameter)
        else:
            nn.init.kaiming_normal_(parameter, a=0.5, generator=generator)
