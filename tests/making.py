"""Small pictures, marks and artworks for tests."""

import math

import numpy as np
import torch
from PIL import Image, ImageDraw

from comfyui_atelier.core import MEDIA, Artwork, Library, Studio
from comfyui_atelier.core.artwork import Cutout, PatchLayer, StrokeLayer
from comfyui_atelier.core.imaging.pictures import from_image, resize, shrink, size_of
from comfyui_atelier.core.imaging.samples import sample


def photo(name="cat", side=128):
    return shrink(from_image(sample(name)), side)


def grating(degrees, side=128, period=9.0):
    """Stripes whose normal is at this angle."""
    y, x = torch.meshgrid(torch.arange(side), torch.arange(side), indexing="ij")
    phase = (x * math.cos(math.radians(degrees)) + y * math.sin(math.radians(degrees))) * math.tau / period
    return (0.5 + 0.4 * phase.sin()).expand(1, 3, side, side)


def difference(a, b):
    return float((a - resize(b, size_of(a))).abs().mean())


def correlation(a, b):
    """Of tone, from a distance."""
    return float(torch.stack([resize(p[:, :3], (24, 24)).mean(1).flatten() for p in (a, b)]).corrcoef()[0, 1])


def _uniform(ranges, shape, seed):
    low, high = torch.tensor(ranges).T
    return low + (high - low) * torch.rand(*shape, len(ranges), generator=torch.Generator().manual_seed(seed))


def strokes(*shape, seed=0, soft=1.0):
    place = [(-0.1, 1.1), (-0.1, 0.9), (-4, 4), (0.01, 0.3), (0.003, 0.08)]
    form = [(-0.6, 0.6), (-0.3, 0.3), (-0.5, 0.5), (-0.6, 0.4)]
    paint = [*[(0, 1)] * 3, (0.3, 1), (-0.6, 0.6), (-0.6, 0.6), (0, 1)]
    surface = _uniform([(-1, soft), (-0.5, 0.5)], shape, seed + 1)
    surface[..., 0].clamp_(min=0)
    return torch.cat([_uniform([*place, *form, *paint], shape, seed), surface], -1)


def patches(*shape, seed=0):
    place = [(0, 1), (0, 0.8), (-4, 4), (0.06, 0.25), (-0.3, 0.3), (-0.4, 0.4)]
    return _uniform([*place, *[(0.3, 1)] * 3, (-0.5, 0.5), (0.6, 1.1), (0, 1)], shape, seed)


def cutouts():
    made = []
    for name, size in (("cat", (90, 60)), ("coffee", (64, 64)), ("rocket", (40, 100))):
        alpha = Image.new("L", (size[0] * 4, size[1] * 4))
        ImageDraw.Draw(alpha).ellipse((0, 0, *alpha.size), 255)
        image = sample(name).resize(size)
        image.putalpha(alpha.reduce(4))
        made.append(Cutout(name, image))
    return tuple(made)


def library():
    return Library(cutouts())


def square(colour, side=32):
    return Cutout(str(colour), Image.new("RGBA", (side, side), colour))


def patch_layer(count=12, seed=0, **more):
    return PatchLayer(
        patches(count, seed=seed), torch.arange(count) % 3, torch.zeros(count, dtype=torch.bool), cutouts(), **more
    )


def stroke_layer(count=30, medium="flat", seed=0, mask=None):
    return StrokeLayer(
        strokes(count, seed=seed, soft=MEDIA[medium].softness), (count // 3, count - count // 3), MEDIA[medium], mask
    )


def artwork(*layers, size=(150, 200), **more):
    return Artwork(size, (0.9, 0.8, 0.6), layers, **more)


def left_half(size=(20, 20)):
    return Image.fromarray(np.tile(np.arange(size[1]) < size[1] // 2, (size[0], 1))).convert("L")


class Cancelled(BaseException):
    pass


class CancelsAfter(Studio):
    def __init__(self, checks, device="cpu"):
        super().__init__(device)
        self.left = [checks]  # shared by the studio's parts

    def check(self):
        self.left[0] -= 1
        if self.left[0] < 0:
            raise Cancelled
