"""Chooses patches by fit: which cut-out, where and in what tint brings a picture nearest to a target.

The target is a given picture, a sketch, or the picture itself moved down the critic's gradient.
"""

import torch
from PIL import ImageOps
from torch import Tensor

from ..artwork import Patch
from ..imaging.pictures import blur, from_image
from ..imaging.sampling import read, sample_starts
from ..render.patches import affine
from .generator import CollageGenerator

_SIDE = 12  # px of the thumbnails that are compared
_TRIES = 10  # angles and sizes at each place
_MOST_CUTOUTS = 256  # compared at one time


class Fitter:
    def __init__(self, generator: CollageGenerator) -> None:
        self.generator = generator
        cutouts, device = generator.task.cutouts, generator.sampler.rng.device
        squares = [ImageOps.pad(cutout.thumbnail(4 * _SIDE), (4 * _SIDE,) * 2).reduce(4) for cutout in cutouts]
        thumbnails = torch.cat([from_image(square) for square in squares]).flatten(2).to(device)
        self._colour, self._alpha = thumbnails[:, :3], thumbnails[:, 3]  # [S, 3, K] and [S, K]
        t = (torch.arange(_SIDE, device=device) + 0.5) * (2 / _SIDE) - 1
        self._points = torch.stack(torch.meshgrid(t, t, indexing="xy")).flatten(1)  # [2, K]

    @torch.no_grad()
    def fit(
        self, picture: Tensor, target: Tensor, smallness: Tensor, where: Tensor | float = 0, choice: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """New patches `[B, N, COLUMNS]` and their sources, for `smallness` of shape `[B, N]`.

        `where` adds to the logits of their places. Each is offered about `choice` of the cut-outs, or all.
        """
        sampler, (batch, count) = self.generator.sampler, smallness.shape
        if self.generator.task.how.invert:
            picture, target = 1 - picture, 1 - target
        if self.generator.task.how.blend == "transparency":  # a patch hides nothing, and adds the light that is missing
            picture, target = torch.zeros_like(picture), (target - picture).clamp(min=0)
        radius = sampler.usual_size * max(picture.shape[2:])
        error = blur((target - picture).square().sum(1, keepdim=True), round(0.35 * radius, 1))
        window = round(0.7 * (picture[0, 0].numel() / count) ** 0.5)
        places, _ = sample_starts(
            2 * (error + 1e-3).log() + where,
            count,
            min(window, round(3 * radius)),
            sampler.extent,
            sampler.rng,
        )

        sizes = smallness[..., None] + 0.3 * (sampler.uniform(batch, count, _TRIES) - 0.5)
        tries = sampler.plain(places[:, :, None].expand(-1, -1, _TRIES, -1), sizes.clamp(0, 1))
        points = tries[..., None, :2] + (affine(tries) @ self._points).mT
        seen = read(
            blur(torch.cat([picture, target], 1), round(0.05 * radius, 1)), points.flatten(1, 2), sampler.extent
        )
        was, wanted = seen.unflatten(1, (count, _TRIES)).split(3, -1)  # [B, N, tries, K, 3]

        some = sampler.uniform(len(self._alpha)).argsort()[:_MOST_CUTOUTS]
        colour, alpha = self._colour[some], self._alpha[some]
        # Least squares for each channel's multiplier, and what the patch then saves in squared error.
        overlap = torch.einsum("bntkc,sck->bntsc", wanted, colour * alpha[:, None])
        power = (colour.square() * alpha[:, None]).sum(2) + 1e-3
        tint = overlap / power
        if sampler.settings.colour_space == "hsv":
            tint = (overlap.sum(-1, keepdim=True) / power.sum(-1, keepdim=True)).expand_as(tint)
        tint = tint.clamp(*self.generator.constraints.tints())
        gain = ((was - wanted).square() - wanted.square()).sum(-1) @ alpha.T + (
            tint * (2 * overlap - tint * power)
        ).sum(-1)
        # Without a little noise, the one fullest cut-out would win everywhere.
        gain = gain / alpha.sum(1).clamp(min=1).sqrt() * tries[..., Patch.SIZE, None] / sampler.usual_size
        gain = gain + 0.3 * gain.abs() * sampler.uniform(batch, count, 1, len(some))
        if choice:
            gain = gain - 1e3 * (sampler.uniform(batch, count, 1, len(some)) > choice / len(some))
        best = (gain - 1e6 * ~sampler.allowed(places)[:, :, None, some]).flatten(2).argmax(2, keepdim=True)

        patches = tries.take_along_dim(best[..., None] // len(some), 2)[:, :, 0]
        patches[..., Patch.TINT] = tint.flatten(2, 3).take_along_dim(best[..., None], 2)[:, :, 0]
        sources = some[best[..., 0] % len(some)]
        return sampler.sized(patches, sources), sources
