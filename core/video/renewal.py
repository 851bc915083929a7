"""Lays new strokes: for those that have gone, and where the scene has been uncovered or has changed."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium, Paint, Stroke
from ..imaging.pictures import blur, resize, size_of
from ..painting.goals import Painter
from ..painting.ground import underpainting
from ..painting.scene import Scene
from ..painting.schedule import Pass
from ..painting.technique import lay_pass
from ..painting.tones import shows_ground
from ..render.strokes import draw_strokes
from .motion import Motion, beyond
from .sections import Section
from .tracks import UNDERPAINTING, Tracks
from .wear import fade

_FILLING = 0.1  # the share of a place's bareness, and of what a pass is owed, that lapses in a frame
_GAP = 0.75  # of an underpainting's half-width: a place further than this from its strokes gets another
_VACANT = 0.1  # a place that is less so gets no underpainting
_FOR_DAMAGE, _MOST = 0.5, 1.4  # of a pass's usual number: what full damage adds in a frame, and what it may have
_MOST_IN_A_STYLE = 1.2
_CROWDING = 2.0  # times its usual density, at most, at which a pass is laid in what is vacant
_ALIKE = 1.7  # passes whose brushes differ by less take turns, since each look at the scene costs the same
_LEAST_URGENCY, _MANY = 0.025, 2500  # a pass with less waits; one of more strokes needs more, as it is slower to lay
_PASSES_A_FRAME, _URGENT = 2, 0.3  # all but the neediest few wait too, unless they have this urgency
_FOCUS_POWER = 0.25  # starts keep very strictly to a focus, and this leaves the artist a say
_BESIDE_HOLES = 0.15  # how vacant a place counts for a pass that covers it already
# Holes in a glaze's first wash are patched at once, within this σ in px of a place that is a little vacant.
_FIRST_REACH, _NEAR, _PLAIN_TINT = 12.0, 10.0, 0.04
_PATCHING, _LEAST_PATCH = 3.0, 0.1  # times the usual density, for such holes; and the strokes' worth that gets one


class _Due(NamedTuple):
    """Strokes that a pass wants."""

    urgency: float  # their share of its usual number, times the frames that they have waited
    account: tuple[int, int]  # under which it is owed them
    section: Section
    coat: int
    this: Pass  # with the number to lay
    vacant: Tensor


class Renewer:
    """Remembers what has lately come into view, and the strokes that each pass is still owed for it."""

    def __init__(self, like: Tensor) -> None:
        self._bare, self._owed = torch.zeros_like(like), defaultdict[tuple[int, int], float](float)
        self._waited = Counter[tuple[int, int]]()

    @torch.no_grad()
    def renewed(
        self, tracks: Tracks, painter: Painter, sections: Sequence[Section], damage: Tensor, motion: Motion
    ) -> Tracks:
        scene, staying, born = sections[0].scene, tracks[~tracks.leaving], list[Tracks]()
        lasting = (1 - _FILLING) ** motion.frames
        self._owed.update({account: owed * lasting for account, owed in self._owed.items()})
        self._bare = (motion.carried(self._bare) * lasting + motion.uncovered).clamp(max=1)
        vacant = damage.maximum(self._bare).maximum(_cover(tracks[tracks.leaving], scene, damage) / 2)

        def add(strokes: Tensor, brush: Tensor, coat: int) -> None:
            nonlocal staying
            new = Tracks.new(strokes, brush, coat, painter)
            new.presence = (fade(painter.medium, motion.frames) + new.at(damage, scene)).clamp(max=1)
            new.youth += 1
            born.append(new)
            staying = staying.joined(new)

        fresh = _in_gaps(staying, painter, scene, vacant)
        add(fresh, fresh[:, Stroke.WIDTH], UNDERPAINTING)
        # More marks would make a style look finer, so there damaged ones are only replaced.
        demand = motion.uncovered + _FOR_DAMAGE * damage * (painter.medium.goal != "style")
        due = [each for place in enumerate(sections) for each in self._due(staying, *place, vacant, demand)]
        due.sort(key=lambda each: -each.urgency)
        urgent = [each for rank, each in enumerate(due) if rank < _PASSES_A_FRAME or each.urgency > _URGENT]
        for _, account, section, coat, this, focus in sorted(urgent, key=lambda each: each.coat):
            where = replace(section.scene, focus=(focus / focus.max()) ** _FOCUS_POWER / 2)
            under = _under(staying, coat, painter.medium)
            laid = lay_pass(
                painter.network, section.medium, where, under.passes(under.strokes), this, painter.generator
            )
            add(laid.strokes[0], laid.brush[0], coat)
            del self._owed[account], self._waited[account]
        return tracks.joined(*born)

    def _due(self, tracks: Tracks, index: int, section: Section, vacant: Tensor, demand: Tensor) -> Iterator[_Due]:
        scene, waiting = section.scene, section.passes
        region = scene.mask if scene.focus is None else scene.focus
        region = torch.ones_like(vacant) if region is None else resize(region, size_of(vacant))
        in_view = beyond(tracks.strokes[:, :2], scene.extent) < tracks.strokes[:, Stroke.WIDTH]
        present = tracks.coat[section.holds(tracks) & in_view].cpu().bincount(minlength=waiting[-1][0] + 1).tolist()

        most = _MOST_IN_A_STYLE if section.medium.goal == "style" else _MOST

        def share(field: Tensor) -> float:
            return float((field * region).sum() / region.sum().clamp(min=1e-6))

        while waiting:
            alike = [each for each in waiting if each[1].width * _ALIKE > waiting[0][1].width]
            waiting, account = waiting[len(alike) :], (index, alike[0][0])
            usual, have = sum(this.count for _, this in alike), sum(present[coat] for coat, _ in alike)
            coat, this = min(alike, key=lambda each: present[each[0]] / each[1].count)
            self._owed[account] += usual * share(demand)
            wanted, focus = max(usual - have, 0) + self._owed[account], vacant
            if section.is_broad(this) or section.medium.compositor == "glaze":
                holes = 1 - _cover(tracks[tracks.coat == coat], scene, vacant)
                focus = vacant * holes.clamp(min=_BESIDE_HOLES)
                if section.is_broad(this):  # then a hole shows, even once finer strokes have patched its tone
                    wanted = max(wanted, usual * share(holes * vacant))
            count = min(wanted, most * usual - have, _CROWDING * usual * share(vacant))
            self._waited[account] = (self._waited[account] + 1) * (count >= 0.5)
            urgency = count / usual * self._waited[account]
            if section.medium.compositor == "glaze" and scene.focus is None and not this.level:
                bare = holes * _tinted(section, vacant) * (_NEAR * blur(vacant, _FIRST_REACH)).clamp(max=1)
                if (patches := min(_PATCHING * usual * share(bare), _CROWDING * usual - have)) > _LEAST_PATCH:
                    count, focus, urgency = max(patches, 1), bare, 1.0  # nothing but the first wash can hide bare paper
            if urgency >= _LEAST_URGENCY * max(usual / _MANY, 1):
                yield _Due(urgency, account, section, coat, replace(this, count=math.ceil(count)), focus * region)


def _tinted(section: Section, like: Tensor) -> Tensor:
    """A map that is 1 where the paper should be painted, and 0 where it should be bare."""
    scene, view = section.scene, section.scene.view(1 / max(size_of(like)))
    tint = (view.fitted(scene.under) - scene.target(section.medium, view)).amax(1, keepdim=True)
    return resize((tint / _PLAIN_TINT - 1).clamp(0, 1), size_of(like))


def _under(tracks: Tracks, coat: int, medium: Medium) -> Tracks:
    """What a new stroke of this pass adds to.

    Marks on a bare ground fill each other's gaps, in any order. In a wash, a stroke mingles with the others instead.
    """
    if medium.compositor == "glaze":
        return tracks[tracks.coat < coat]
    return tracks if shows_ground(medium) else tracks[tracks.coat <= coat]


def _cover(tracks: Tracks, scene: Scene, like: Tensor) -> Tensor:
    """A map that is 1 under these strokes."""
    strokes, view = tracks.strokes[None].clone(), replace(scene, window=None).view(1 / max(size_of(like)))
    strokes[..., Stroke.OPACITY] = 1
    return resize(blur(draw_strokes(strokes, Paint(), like.new_zeros(()), view).cover, 1.0), size_of(like))


def _in_gaps(tracks: Tracks, painter: Painter, scene: Scene, vacant: Tensor) -> Tensor:
    """Those strokes of a fresh underpainting that the present one leaves room for."""
    fresh, present = underpainting(painter.medium, scene, painter.generator)[0], tracks[tracks.coat == UNDERPAINTING]
    wanted = scene.at(vacant, fresh[None, :, None, :2])[0, :, 0] > _VACANT
    if len(present) and len(fresh):
        wanted &= torch.cdist(fresh[:, :2], present.strokes[:, :2]).amin(1) > _GAP * fresh[:, Stroke.WIDTH]
    return fresh[wanted]
