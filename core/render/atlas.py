"""Cut-outs packed for sampling: each at a ladder of sizes, so that none is minified or aliased."""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import torch
from PIL import Image, ImageFilter, ImageOps
from torch import Tensor

from ..artwork import Cutout
from ..imaging.pictures import with_long_side
from .fused import drawing_device

LEVELS = 25  # long sides of 4 to 16,384 px, in steps of √2
SHADOW = LEVELS  # one more level holds the cut-out's blurred silhouette
BORDER = 2  # transparent texels around each level, so that clamped lookups give nothing

SHADOW_SIDE, SHADOW_MARGIN, SHADOW_BLUR = 96, 9, 2.6  # texels
_KEPT_LEVELS = 12  # up to 181 px: cheap to keep for as long as the cut-out lives

_kept: WeakKeyDictionary[Cutout, dict[int, np.ndarray]] = WeakKeyDictionary()


def level_for(side: Tensor) -> Tensor:
    """The level whose texels are nearest in size to the pixels of a patch `side` px long."""
    return (2 * (side.clamp(min=1) / 4).log2()).round().clamp(0, LEVELS - 1).long()


def silhouette(cutout: Cutout) -> Image.Image:
    """The soft outline that a cut-out casts, in mode L, with `SHADOW_MARGIN` around it."""
    small = cutout.image.getchannel("A").resize(with_long_side(cutout.image.size, SHADOW_SIDE))
    return ImageOps.expand(small, SHADOW_MARGIN).filter(ImageFilter.GaussianBlur(SHADOW_BLUR))


class Atlas:
    """Premultiplied RGBA texels, one int32 each, so that one load fetches all four channels."""

    def __init__(self, cutouts: Sequence[Cutout], wanted: Iterable[tuple[int, int]], device: torch.device) -> None:
        """Pack the wanted (cut-out, level) pairs. The rest are transparent."""
        parts = [np.zeros((2 * BORDER) ** 2, np.int32)]
        slots = np.tile(np.array([0, 2 * BORDER, 2 * BORDER], np.int32), (len(cutouts), LEVELS + 1, 1))
        density = np.ones((len(cutouts), LEVELS + 1, 2), np.float32)
        offset = len(parts[0])
        for source, level in sorted(set(wanted), reverse=True):
            texels = _texels(cutouts[source], level)
            height, width = texels.shape
            margin = 2 * (BORDER + SHADOW_MARGIN * (level == SHADOW))
            slots[source, level] = offset, width, height
            density[source, level] = np.divide((width - margin, height - margin), cutouts[source].extent) / 2
            parts.append(texels.ravel())
            offset += texels.size
        self.texels = torch.from_numpy(np.concatenate(parts)).to(drawing_device(torch.device(device)))
        self.slots = torch.from_numpy(slots).to(device)  # [S, LEVELS + 1, 3]: offset, width, height
        self.density = torch.from_numpy(density).to(device)  # [S, LEVELS + 1, 2]: texels per half long side


def _texels(cutout: Cutout, level: int) -> np.ndarray:
    kept = _kept.setdefault(cutout, {})
    if level in kept:
        return kept[level]
    if level == SHADOW:
        alpha = silhouette(cutout)
        image = Image.merge("RGBA", [Image.new("L", alpha.size)] * 3 + [alpha])
    else:
        image = _origin(cutout, level)
        side = min(round(4 * 2 ** (level / 2)), max(cutout.image.size))
        # Hamming has no negative lobes, which would leave colour where there is no alpha.
        image = image.resize(with_long_side(cutout.image.size, side), Image.Resampling.HAMMING)
    texels = np.pad(np.asarray(image).view(np.int32)[..., 0], BORDER)
    if level < _KEPT_LEVELS or level == SHADOW:
        kept[level] = texels
    return texels


def _origin(cutout: Cutout, level: int) -> Image.Image:
    """What a level is resized from: always the same image, whichever levels were asked for before."""
    if level >= _KEPT_LEVELS - 2:
        return cutout.image.convert("RGBa")
    texels = np.ascontiguousarray(_texels(cutout, _KEPT_LEVELS - 1)[BORDER:-BORDER, BORDER:-BORDER])
    return Image.frombytes("RGBa", texels.shape[::-1], texels.tobytes())
