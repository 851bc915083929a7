"""How a clip moves from one frame to the next: what changed, the optical flow, and cuts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from ..imaging.pictures import Size, blur, luma, resize, size_of, with_long_side
from ..imaging.sampling import read
from ..render.view import View

# From two pictures to where each pixel of the first went, `[1, 2, H, W]`: x and y, in shares of the long side.
Flow = Callable[[Tensor, Tensor], Tensor]

SIDE, _LEAST_SIDE = 256, 64  # px at which motion is measured, at most and at least
_TV_L1 = {"attachment": 16, "num_warp": 5, "num_iter": 6}  # fewer iterations than usual, which do as well
_NOISE, _MOST_NOISE, _ABOVE_NOISE = 0.006, 0.016, 2.5  # a smaller change is noise; and times the quietest part's
_SAME_AREA = 0.02  # a place that grows or shrinks by less in a frame is neither uncovered nor covered
_SPREAD = 4  # px around a change that are taken to move with it, since a plain surface shows no change
_ALL_MOVES = 0.6  # when this share of the picture changes, it is the camera that moves
_CUT_SIDE, _CUT_DETAIL, _CUT_MISS = 64, 0.3, 0.05  # px; a cut's details correlate less than that, and differ by more


@dataclass(frozen=True)
class Motion:
    flow: Tensor  # see `Flow`
    changed: Tensor  # [1, 1, H, W], 1 where the picture is not as it was

    @property
    def extent(self) -> tuple[float, float]:
        height, width = size_of(self.flow)
        return width / max(height, width), height / max(height, width)

    @cached_property
    def _origins(self) -> Tensor:
        """`[1, H, W, 2]`: where each pixel of the later frame came from, by fixed-point iteration."""
        origins = here = places(self.flow)
        for _ in range(3):
            origins = here - read(self.flow, origins, self.extent)
        return origins

    @cached_property
    def _area(self) -> Tensor:
        """How much of the earlier frame each pixel of the later one holds, in pixels."""
        (x_down, y_down), (x_across, y_across) = (each.unbind(-1) for each in torch.gradient(self._origins, dim=(1, 2)))
        return blur(((x_across * y_down - x_down * y_across)[None] * max(size_of(self.flow)) ** 2).clamp(0, 3), 2.0)

    @cached_property
    def entered(self) -> Tensor:
        """1 on what came in from outside the frame."""
        return (beyond(self._origins, self.extent) * max(size_of(self.flow)) + 0.5).clamp(0, 1)[None]

    @cached_property
    def uncovered(self) -> Tensor:
        """The share of each place that is new: from outside the frame, or from behind something."""
        return (1 - _SAME_AREA - self._area).maximum(self.entered)

    @cached_property
    def covered(self) -> Tensor:
        """The share of what came to each place that is now hidden."""
        return 1 - 1 / (self._area - _SAME_AREA).clamp(min=1)

    def carried(self, field: Tensor) -> Tensor:
        """A map of the earlier frame, moved to the later one."""
        moved = read(field, self._origins, self.extent).permute(0, 3, 1, 2)
        return torch.lerp(field, resize(moved, size_of(field)), resize(self.changed, size_of(field)).ceil())

    def to(self, device: torch.device) -> "Motion":
        return Motion(self.flow.to(device), self.changed.to(device))


def beyond(points: Tensor, extent: tuple[float, float]) -> Tensor:
    """How far points `[..., 2]` are past the frame. It is negative inside."""
    x, y = points.unbind(-1)
    return torch.stack([-x, -y, x - extent[0], y - extent[1]]).amax(0)


def places(field: Tensor) -> Tensor:
    """`[1, H, W, 2]`: the middle of each pixel, in artwork coordinates."""
    view = View.whole(size_of(field))
    y, x = view.centres(field.device)
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)[None] / view.scale


def small(picture: Tensor, shape: Size | None = None) -> Tensor:
    """At the size of the flow for frames of that shape, or of its own."""
    shape = shape or size_of(picture)
    height, width = with_long_side(shape, min(max(*shape, _LEAST_SIDE), SIDE))
    return resize(picture, (max(height, 2), max(width, 2)))


def tv_l1(before: Tensor, after: Tensor) -> Tensor:
    """A `Flow`: scikit-image's TV-L1 (Zach, Pock and Bischof, 2007)."""
    from skimage.registration import optical_flow_tvl1  # which would slow the host's start

    first, second = (luma(small(each))[0, 0].cpu().numpy() for each in (before, after))
    return torch.from_numpy(optical_flow_tvl1(first, second, **_TV_L1)).flip(0)[None] / max(first.shape)


def changes(before: Tensor, after: Tensor) -> Tensor:
    """A map that is 1 where two small frames differ by more than their noise, and 0 elsewhere."""
    # Padding with zeros stops the blur from repeating the noise of the outermost pixels.
    difference = blur(F.pad(after - before, [1] * 4), 0.8)[..., 1:-1, 1:-1]
    change = blur(difference.abs().amax(1, keepdim=True), 1.5)
    noise = (_ABOVE_NOISE * change.flatten().quantile(0.2)).clamp(_NOISE, _MOST_NOISE)
    moved = (change > noise).float()
    moved = F.max_pool2d(
        F.max_pool2d(moved, (1, 2 * _SPREAD + 1), 1, (0, _SPREAD)), (2 * _SPREAD + 1, 1), 1, (_SPREAD, 0)
    )
    return torch.ones_like(moved) if moved.mean() > _ALL_MOVES else (blur(moved, 2.0) * 1.1 - 0.05).clamp(0, 1)


def is_cut(before: Tensor, after: Tensor, motion: Motion) -> bool:
    """Whether the later frame shows something else, even when the motion is allowed for."""
    size = with_long_side(size_of(after), _CUT_SIDE)
    expected, found = resize(motion.carried(small(before)), size), resize(small(after), size)
    first, second = (each - blur(each, 1.5) for each in (expected, found))
    alike = F.cosine_similarity(first.flatten(), second.flatten(), 0)
    return bool(alike < _CUT_DETAIL and (expected - found).abs().mean() > _CUT_MISS)
