"""Takes off the strokes that are spent, and lays new ones where the scene has been uncovered or has changed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Paint, Stroke
from ..imaging.pictures import blur, resize, size_of
from ..painting.goals import Painter
from ..painting.ground import underpainting
from ..painting.scene import Scene
from ..painting.schedule import Pass
from ..painting.technique import lay_pass
from ..painting.tones import shows_ground
from ..render.strokes import draw_strokes
from .sections import Section
from .tracks import UNDERPAINTING, Tracks

FADE = 0.2  # of a stroke's strength, gained or lost in a frame. Damage hastens that.
_MATURING = 0.25  # of its youth, in a frame
_WEAR_OF_DAMAGE = 0.35  # in a frame; a stroke's stamina is 1 on average
_WEAR_OUT_OF_FOCUS = 0.15  # of a stroke that a close-up has left behind, or has come to cover
_GAP = 0.75  # of an underpainting's half-width: a place further than this from its strokes gets another
_EXTRA, _MOST = 0.5, 1.2  # strokes that full damage adds to a pass in a frame, and that it may have, over its plan
_CROWDING = 2.0  # times its usual density, at most, at which a pass is laid in what is vacant
_ALIKE = 1.7  # passes whose brushes differ by less take turns, since each look at the scene costs the same
_LEAST_BIRTHS = 0.025  # of a pass; fewer strokes than this wait for more
_PASSES_A_FRAME, _URGENT = 3, 0.2  # passes past the neediest few wait too, unless they lack this share
_FOCUS_POWER = 0.25  # starts keep very strictly to a focus, and this leaves the artist a say


class _Due(NamedTuple):
    share: float  # of the pass's usual number
    part: Section
    coat: int
    this: Pass  # with the number to lay


def retired(tracks: Tracks, painter: Painter, planned: Sequence[Section], damage: Tensor, activity: Tensor) -> Tracks:
    """The strokes after one frame of wear and of fading, without those that have gone."""
    scene = planned[0].scene
    harm, active = (tracks.at(each, scene) for each in (damage, activity))
    forsaken = ~torch.stack([part.holds(tracks) for part in planned]).any(0) & (tracks.coat != UNDERPAINTING)
    tracks.stamina -= _WEAR_OF_DAMAGE * harm * (1 - tracks.youth) + _WEAR_OUT_OF_FOCUS * forsaken * active
    tracks.youth = (tracks.youth - _MATURING).clamp(min=0)
    tracks.leaving |= tracks.stamina < 0
    if scene.clearance is not None:
        outside = tracks.at(scene.clearance, scene) < -scene.spacing
        tracks.leaving |= outside & (active > 0)
    tracks.presence = (tracks.presence + (FADE + harm) * torch.where(tracks.leaving, -1, 1)).clamp(max=1)
    reach = tracks.strokes[:, Stroke.LENGTH] + tracks.strokes[:, Stroke.WIDTH]
    return tracks[(tracks.presence > FADE / 2) & (_beyond(tracks, scene) < reach)]


def _beyond(tracks: Tracks, scene: Scene) -> Tensor:
    """How far each stroke's middle is past the frame."""
    x, y = tracks.strokes[:, Stroke.X], tracks.strokes[:, Stroke.Y]
    return torch.stack([-x, -y, x - scene.extent[0], y - scene.extent[1]]).amax(0)


@torch.no_grad()
def renewed(tracks: Tracks, painter: Painter, planned: Sequence[Section], damage: Tensor, bare: Tensor) -> Tracks:
    """With new strokes for those that are missing, laid where there is `damage`, on what is `bare`, and in gaps."""
    scene = planned[0].scene
    vacant = damage.maximum(bare).maximum(_cover(tracks[tracks.leaving], scene, damage))
    staying, born = tracks[~tracks.leaving], list[Tracks]()

    def add(strokes: Tensor, brush: Tensor, coat: int) -> None:
        nonlocal staying
        new = Tracks.new(strokes, brush, coat, painter)
        new.presence, new.youth = (FADE + new.at(damage, scene)).clamp(max=1), new.youth + 1
        born.append(new)
        staying = staying.joined(new)

    fresh = _in_gaps(staying, painter, scene, vacant)
    add(fresh, fresh[:, Stroke.WIDTH], UNDERPAINTING)
    due = [each for part in planned for each in _due(staying, part, vacant, damage)]
    due.sort(key=lambda each: -each.share)
    urgent = [each for rank, each in enumerate(due) if rank < _PASSES_A_FRAME or each.share > _URGENT]
    for _, part, coat, this in sorted(urgent, key=lambda each: each.coat):
        focus = vacant if part.scene.focus is None else vacant * resize(part.scene.focus, size_of(vacant))
        where = replace(part.scene, focus=(focus / focus.max()) ** _FOCUS_POWER / 2)
        # A pass is laid on those under it, as in a still. But marks on a bare ground fill each other's gaps.
        under = staying if shows_ground(painter.medium) else staying[staying.coat <= coat]
        laid = lay_pass(painter.network, part.medium, where, under.passes(under.strokes), this, painter.generator)
        add(laid.strokes[0], laid.brush[0], coat)
    return tracks.joined(*born)


def _cover(tracks: Tracks, scene: Scene, like: Tensor) -> Tensor:
    strokes = tracks.strokes[None].clone()
    strokes[..., Stroke.OPACITY] = 0.5
    view = scene.view(1 / max(size_of(like)))
    return resize(blur(draw_strokes(strokes, Paint(), like.new_zeros(()), view).cover, 1.5), size_of(like))


def _in_gaps(tracks: Tracks, painter: Painter, scene: Scene, vacant: Tensor) -> Tensor:
    """Those strokes of a fresh underpainting that the present one leaves room for."""
    fresh, present = underpainting(painter.medium, scene, painter.generator)[0], tracks[tracks.coat == UNDERPAINTING]
    wanted = scene.at(vacant, fresh[None, :, None, :2])[0, :, 0] > 0.1
    if len(present) and len(fresh):
        wanted &= torch.cdist(fresh[:, :2], present.strokes[:, :2]).amin(1) > _GAP * fresh[:, Stroke.WIDTH]
    return fresh[wanted]


def _due(tracks: Tracks, part: Section, vacant: Tensor, damage: Tensor) -> list[_Due]:
    """The passes of one part that want strokes."""
    scene, passes = part.scene, part.passes
    region = scene.mask if scene.focus is None else scene.focus
    region = torch.ones_like(vacant) if region is None else resize(region, size_of(vacant))
    room, harmed = (float((each * region).sum() / region.sum().clamp(min=1e-6)) for each in (vacant, damage))
    counted = part.holds(tracks) & (_beyond(tracks, scene) < tracks.strokes[:, Stroke.WIDTH])
    present = tracks.coat[counted].cpu().bincount(minlength=passes[-1][0] + 1).tolist()

    due, waiting = [], list(passes)
    while waiting:
        alike = [each for each in waiting if each[1].width * _ALIKE > waiting[0][1].width]
        waiting = waiting[len(alike) :]
        usual, have = sum(this.count for _, this in alike), sum(present[coat] for coat, _ in alike)
        count = min(max(usual - have, 0) + _EXTRA * usual * harmed, _MOST * usual - have, _CROWDING * usual * room)
        if count >= max(_LEAST_BIRTHS * usual, 0.5):
            coat, this = min(alike, key=lambda each: present[each[0]] / each[1].count)
            due.append(_Due(count / usual, part, coat, replace(this, count=math.ceil(count))))
    return due
