"""CLIP-CLOP written plainly: every patch over the whole canvas.

It stands in for the paper's code in the benchmarks, and is the tests' reference for the blends.
"""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from comfyui_atelier.core.artwork import Cutout
from comfyui_atelier.core.imaging.pictures import Size, from_image


def whole_canvas(cutouts: Sequence[Cutout], sources: Tensor, size: Size) -> Callable[[Tensor, str], Tensor]:
    """A renderer of `[B, N, Patch.COLUMNS]` on a black square canvas."""
    side = max(max(cutout.image.size) for cutout in cutouts)
    squares, shares = [], []
    for cutout in cutouts:
        colour, alpha = from_image(cutout.image).split([3, 1], 1)
        width, height = cutout.image.size
        squares.append(F.pad(torch.cat([colour * alpha, alpha], 1), (0, side - width, 0, side - height)))
        shares.append((max(width, height) / side, width / side - 1, height / side - 1))
    images, placing = torch.cat(squares)[sources], torch.tensor(shares)[sources]

    def render(patches: Tensor, blend: str) -> Tensor:
        x, y, angle, scale, squeeze, shear, *_, order = patches.flatten(0, 1).T
        zero, one = torch.zeros_like(x), torch.ones_like(x)
        share, centre_x, centre_y = placing.repeat(len(patches), 1).T

        def matrix(*rows: tuple[Tensor, Tensor, Tensor]) -> Tensor:
            return torch.stack([torch.stack(row, -1) for row in (*rows, (zero, zero, one))], -2)

        forward = (
            matrix((one, zero, 2 * x - 1), (zero, one, 2 * y - 1))
            @ matrix((angle.cos(), -angle.sin(), zero), (angle.sin(), angle.cos(), zero))
            @ matrix((one, shear, zero), (zero, one, zero))
            @ matrix((2 * scale * squeeze.exp(), zero, zero), (zero, 2 * scale / squeeze.exp(), zero))
        )
        backward = matrix((share, zero, centre_x), (zero, share, centre_y)) @ forward.inverse()
        grid = F.affine_grid(backward[:, :2], [len(x), 4, *size], align_corners=False)
        placed = F.grid_sample(images.repeat(len(patches), 1, 1, 1), grid, align_corners=False)
        colour, alpha = placed.unflatten(0, patches.shape[:2]).split([3, 1], 2)
        colour = colour * patches[..., 6:9, None, None]
        if blend == "transparency":
            return colour.sum(1).clamp(0, 1)
        if blend == "paper":
            picture = torch.zeros_like(colour[:, 0])
            for row in order.argsort():
                picture = colour[:, row] + (1 - alpha[:, row]) * picture
            return picture
        weight = (1 + 19 * order if blend == "opacity" else one).view(*patches.shape[:2], 1, 1, 1)
        return ((colour * weight).sum(1) / (alpha * weight).sum(1).clamp(min=1)).clamp(0, 1)

    return render
