"""The frames between two keys. Strokes follow each frame's own flow, and take on the key's mending by degrees."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.sampling import read
from ..painting.scene import Scene
from ..painting.tones import shows_ground
from .carrying import traced_back
from .motion import Motion, beyond
from .tracks import UNDERPAINTING, Tracks, fading


class Frames(NamedTuple):
    """Strokes as they are drawn in each frame of a span."""

    strokes: Tensor  # [K, N, Stroke.COLUMNS]
    counts: list[int]  # of each pass
    quirks: Tensor  # [N]


def in_between(
    earlier: Tracks, path: Tensor, tracks: Tracks, medium: Medium, scene: Scene, motion: Motion, key: Tensor
) -> Frames:
    """`path` is where the `earlier` key's strokes were carried, and `tracks` is what mending the later `key` made."""
    mended, new = tracks.strokes + tracks.finish, tracks.youth == 1
    old, born = (each.nonzero()[:, 0] for each in (~new, new))
    before = mended.repeat(motion.frames, 1, 1)
    before[:, old], before[:, born] = path, traced_back(mended[born], medium, scene, motion, key)
    after = before + (mended - before[-1])
    after[..., Stroke.SEED] = mended[:, Stroke.SEED]

    # A stroke is mended when something happens under it, and not before.
    events = read(motion.events, before[:, :, None, :2], motion.extent)[..., 0, 0].cumsum(0)
    done = events / events[-1]
    # One that comes into the frame is ready painted, and so is an underpainting, or the ground would show.
    outside = (beyond(before[0, :, :2], motion.extent) / mended[:, Stroke.WIDTH] + 0.5).clamp(0, 1)
    done = done.maximum(new * outside.maximum(tracks.coat == UNDERPAINTING))
    if medium.compositor != "glaze":
        presence = torch.zeros_like(tracks.presence)
        presence[old] = earlier.presence
        # Two half-faded coats would let a quarter of what is under them show. So paint comes early and goes late.
        early = 0 if shows_ground(medium) else (tracks.presence - presence).sign() * done * (1 - done)
        presence = presence.lerp(tracks.presence, done + early)
        strokes = torch.lerp(before, after, done[..., None]) * fading(presence, medium)
        return Frames(strokes, tracks.counts(), tracks.quirk)

    # Halfway through its mending a wash would have holes, with rims. So the earlier washes dissolve into the later.
    strokes = torch.cat([path, after], 1)
    strokes[..., Stroke.OPACITY] *= torch.cat([1 - done[:, old], done * tracks.presence], 1)
    return Frames(strokes, earlier.counts() + tracks.counts(), torch.cat([earlier.quirk, tracks.quirk]))
