"""Fits cut-outs to a face's features by their shapes: a pear for the nose, and a banana for a brow."""

import math

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from .packing import Packer, Poses, Trial

_TRIES, _ROUNDS, _KEPT = 288, 3, 12  # poses at a time; how often the best are varied; of how many cut-outs
_SPREAD = (0.2, 0.16, 0.3)  # of a first variation: the centre in sizes, the size's logarithm, and the angle
_CRUMB = 0.035  # of the layer: a bare part that is smaller is left so


class Fitter(Packer):
    """Takes the largest part that is still bare, and searches for the one piece that covers most of it."""

    def _survey(self, worth: Tensor, under: bool, count: int) -> list[tuple[complex, int]]:
        bare = self._inside * (1 - self._cover) * (1 - self._tried[0]) > 0.5
        parts, _ = ndimage.label(ndimage.binary_opening(bare.numpy(), np.ones((2, 2))))
        areas = np.bincount(parts.ravel(), parts.ravel() > 0)
        if areas.max() <= _CRUMB * self._inside.sum():
            self._part = None
            return super()._survey(worth, under, count) if self._exactly or not self._cover.any() else []
        y, x = torch.from_numpy(parts == areas.argmax()).nonzero().T + 0.5
        self._part = torch.complex(x, y)
        return [(complex(self._part[(self._part - self._part.mean()).abs().argmin()]), 0)]

    def _search(self, row: int, place: complex, radius: float, some: Tensor, maps: Tensor) -> Trial:
        if self._part is None or self._natural_sizes is not None:
            return super()._search(row, place, radius, some, maps)
        middle, tilt = self._part.mean(), self._sampler.tilt
        longest = 1.15 * float((self._part - middle).abs().max()) + 0.5
        shortest = 0.7 * len(self._part) / (math.pi * longest)
        # The longer a piece, the nearer to the middle it must lie.
        length, turn = torch.rand(2, _TRIES, generator=self._rng)
        anywhere = self._part[torch.randint(len(self._part), (_TRIES,), generator=self._rng)]
        centres, sizes = anywhere + length * (middle - anywhere), shortest * (longest / shortest) ** length
        trial = self._trial(Poses(centres, sizes, (2 * turn - 1) * tilt), row, place, radius, some, maps)
        for done in range(_ROUNDS):
            scores, best = trial.score.max(0)
            best = best[scores.topk(min(_KEPT >> done, len(some))).indices]
            centres, sizes, angles = (each[best.repeat(_TRIES // 2 // len(best))] for each in trial.poses)
            noise = torch.randn(4, len(sizes), generator=self._rng) / (1 + done)
            noise[:, : len(best)] = 0
            angles = angles + _SPREAD[2] * noise[3]
            poses = Poses(
                centres + _SPREAD[0] * sizes * torch.complex(*noise[:2]),
                sizes * (_SPREAD[1] * noise[2]).exp(),
                angles.clamp(-tilt, tilt) if tilt < math.pi else angles,
            )
            trial = self._trial(poses, row, place, radius, some, maps)
        return trial
