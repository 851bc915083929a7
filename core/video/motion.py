"""How a clip moves from one frame to the next: what changed, the optical flow, and cuts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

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
_PLAIN_MISS, _MERE_MOTION = 0.15, 0.02  # of a tone; the second is what a change that the flow explains counts for
_MOST_MISSED, _FURTHEST = 0.015, 0.12  # between keys: the share of the picture that is plainly missed; the mean move
_CUT_SIDE, _CUT_DETAIL, _CUT_MISS = 64, 0.3, 0.05  # px; a cut's details correlate less than that, and differ by more


class Step(NamedTuple):
    """From one frame to the next. All but `strain` are maps of one size."""

    flow: Tensor  # see `Flow`
    back: Tensor  # the same from the later frame to the earlier
    changed: Tensor  # 1 where the picture is not as it was
    missed: Tensor  # the change that the flow doesn't explain, as where a limb has jumped or an eye has shut
    strain: float  # how much that and the distance moved call for a key, which is due at 1


def step_between(before: Tensor, after: Tensor, flow: Tensor, changed: Tensor) -> Step | None:
    """For two small frames. It is None at a cut, where the later one shows something else."""
    flow = resize(flow, size_of(changed)) * changed
    here, back = places(flow), -flow
    for _ in range(3):  # a fixed-point iteration
        back = -_displaced(flow, here, back)
    expected = _displaced(before, here, back)
    if _is_cut(expected, after):
        return None
    missed = blur((expected - after).abs().mean(1, keepdim=True), 1.5)
    plain = (missed > _PLAIN_MISS) & (beyond(here + back.permute(0, 2, 3, 1), extent_of(flow)) < 0)
    strain = plain.float().mean() / _MOST_MISSED + flow.norm(dim=1).mean() / _FURTHEST
    return Step(flow, back, changed, blur(missed, 2.0), float(strain))


class Motion:
    """Over a span of `K` steps, which leads from one key frame to the next."""

    def __init__(self, steps: Sequence[Step], device: torch.device) -> None:
        maps = torch.cat([torch.cat(step[:4], 1) for step in steps]).to(device)
        flows, backs, changed, missed = maps.split([2, 2, 1, 1], 1)
        self.frames, self.extent, self._here = len(steps), extent_of(flows), places(flows)
        self.forward = self._chained(flows)  # [K, 2, H, W]: from the earlier key to each frame after it
        self.backward = self._chained(backs.flip(0)).flip(0)  # and from the later key to each frame before it
        self.changed = changed.amax(0, keepdim=True)
        self.events = missed + _MERE_MOTION * changed + 1e-6  # [K, 1, H, W]: how much happens in each step
        self._origins = self._here + self.backward[:1].permute(0, 2, 3, 1)

        entered = (beyond(self._origins, self.extent) * max(size_of(flows)) + 0.5).clamp(0, 1)[None]
        area, same = self._area(), _SAME_AREA * self.frames
        # The share of each place that is new: from outside the frame, or from behind something.
        self.uncovered = (1 - same - area).maximum(entered)
        self.covered = 1 - 1 / (area - same).clamp(min=1)  # the share of what came to each place that is now hidden

    def _chained(self, flows: Tensor) -> Tensor:
        chain = [flows[:1]]
        for flow in flows[1:, None]:
            chain.append(chain[-1] + _displaced(flow, self._here, chain[-1]))
        return torch.cat(chain)

    def _area(self) -> Tensor:
        """How much of the earlier key each pixel of the later one holds, in pixels."""
        (x_down, y_down), (x_across, y_across) = (each.unbind(-1) for each in torch.gradient(self._origins, dim=(1, 2)))
        area = (x_across * y_down - x_down * y_across)[None] * max(size_of(self.changed)) ** 2
        return blur(area.clamp(0, 3), 2.0)

    def carried(self, field: Tensor) -> Tensor:
        """A map of the earlier key, moved to the later one."""
        moved = read(field, self._origins, self.extent).permute(0, 3, 1, 2)
        return torch.lerp(field, resize(moved, size_of(field)), resize(self.changed, size_of(field)).ceil())

    def followed(self, pictures: Tensor) -> Tensor:
        """The span's `K` frames, each moved back to the earlier key."""
        return _displaced(pictures, self._here, self.forward)


def _displaced(field: Tensor, here: Tensor, flow: Tensor) -> Tensor:
    """The field, read where the flow leads."""
    return read(field, here + flow.permute(0, 2, 3, 1), extent_of(flow)).permute(0, 3, 1, 2)


def extent_of(field: Tensor) -> tuple[float, float]:
    height, width = size_of(field)
    return width / max(height, width), height / max(height, width)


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


def _is_cut(expected: Tensor, found: Tensor) -> bool:
    expected, found = (resize(each, with_long_side(size_of(found), _CUT_SIDE)) for each in (expected, found))
    first, second = (each - blur(each, 1.5) for each in (expected, found))
    alike = F.cosine_similarity(first.flatten(), second.flatten(), 0)
    return bool(alike < _CUT_DETAIL and (expected - found).abs().mean() > _CUT_MISS)
