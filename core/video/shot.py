"""One shot: a painting of its first frame, which is then kept true to each of the others.

A place is *damaged* when its error has grown past what it was when last painted. Damage decides where strokes are
replaced, and how far refining may move them. Nothing else does, so a part of the scene that is still stays as it is.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..artwork import Artwork, Medium, Stroke
from ..imaging.pictures import resize, size_of
from ..painting.attention import Attention
from ..painting.brushwork import brushwork, finished, parts
from ..painting.easel import Easel, painted_share
from ..painting.settings import medium_for
from ..painting.subject import Subject, both
from ..painting.tones import in_key, paper_white
from ..runtime.studio import Studio
from . import touching_up
from .boil import boiled
from .carrying import carry
from .in_betweens import Frames, in_between
from .layers import Layer
from .motion import Motion, small
from .renewal import Renewer
from .sections import Section, sections
from .tracks import UNDERPAINTING, Tracks
from .watching import Watcher
from .wear import remaining, wear

_FULL_DAMAGE = 0.06  # of error, over what a place had before
_UNNOTICED, _UNNOTICED_SHARE = 0.005, 0.1  # error that is no damage: an amount, and a share of what was there
_FORGIVEN = 0.15  # the share of damage that is accepted at each key, since not all can be mended
_CALMING = 0.25  # of a place's activity, in each frame after it has changed
_REFINISHING = 0.1  # a frame: how fast a stroke's thickness and broken colour follow its surroundings
_GROUND_SLACK, _GROUND_STEP = 0.1, 0.01  # a ground that is further from the wanted one moves this far in a frame
_BRIGHTENING, _DARKENING = 0.005, 0.02  # of a glaze's white in a frame; lights must not burn out while it follows
_GOLDEN = 0.618  # whose multiples fall far apart between 0 and 1


class Shot:
    def __init__(
        self, layer: Layer, easel: Easel, given: Subject, found: Attention, border: Tensor | None, studio: Studio
    ) -> None:
        """`given` is the layer's subject in the first frame. `border` is a stencil for all the frames."""
        self._layer, self._easel, self._border = layer, easel, border
        self._watcher = Watcher(self._medium)
        self._sitting = easel.set_up(given, self._watcher.attention(given, found))
        scene = self._sitting.scene
        first, *passes = brushwork(easel.painter, scene, self._sitting.attention, studio)
        self._underpainted = first.shape[1] / self._medium.strokes
        planned = [each for section in self._sections() for each in section.passes]
        self.tracks = Tracks.new(first[0], first[0, :, Stroke.WIDTH], UNDERPAINTING, easel.painter).joined(
            *(
                Tracks.new(each[0], torch.full_like(each[0, :, 0], this.width), coat, easel.painter)
                for each, (coat, this) in zip(passes, planned, strict=True)
            )
        )
        self._finish(1.0)
        self._tones, self._tolerated = self._in_tones(given.picture), self._error()
        self._activity, self._renewer = torch.zeros_like(self._tolerated), Renewer(self._tolerated)
        tracks, self._subjects = self.tracks, [given]
        self._frames = Frames((tracks.strokes + tracks.finish)[None], tracks.counts(), tracks.quirk)

    @property
    def at_rest(self) -> bool:
        """Whether more frames with no change would look the same."""
        tracks = self.tracks
        return not (self._activity.any() or (tracks.presence != ~tracks.leaving).any())

    def follow(self, subjects: Sequence[Subject], motion: Motion, found: Attention | None, studio: Studio) -> None:
        """Bring the painting through a span of frames. `found` is a search of the last, which is its key."""
        pictures = self._layer.subject(torch.cat([each.picture for each in subjects]))
        self._subjects = [each._replace(picture=own) for each, own in zip(subjects, pictures.split(1), strict=True)]
        key, before = self._subjects[-1], self._tones
        self._adapt(key, motion)
        self._sitting = self._easel.set_up(key, self._watcher.attention(key, found, motion))
        scene, tones = self._sitting.scene, self._in_tones(pictures)
        self.tracks, self._tones = remaining(self.tracks, scene.extent), tones[-1:]
        self._keep_washes()
        path = carry(self.tracks, self._medium, scene, motion, before, tones) + self.tracks.finish
        earlier = replace(self.tracks)
        self._mend(motion, studio)
        self._frames = in_between(earlier, path, self.tracks, self._medium, scene, motion, self._tones)

    def _mend(self, motion: Motion, studio: Studio) -> None:
        painter, planned, frames = self._easel.painter, self._sections(), motion.frames
        self._activity = motion.changed.maximum(motion.carried(self._activity) - _CALMING * frames)
        tolerated = motion.carried(self._tolerated) * (1 - motion.uncovered)
        excess = self._error() - tolerated * (1 + _UNNOTICED_SHARE) - _UNNOTICED
        damage = (excess / _FULL_DAMAGE).clamp(0, 1) * self._activity

        wear(self.tracks, planned, damage, motion, self._activity)
        self.tracks = self._renewer.renewed(self.tracks, painter, planned, damage, motion)
        self._keep_washes()
        touching_up.touch_up(self.tracks, painter, planned, damage, self._activity, studio)
        error = self._error()
        self._tolerated = error.minimum(torch.lerp(tolerated, error, _FORGIVEN))
        active = self.tracks.at(self._activity, self._sitting.scene)
        self._finish(self.tracks.youth.maximum(min(_REFINISHING * frames, 1) * active)[:, None])

    def artwork(self, at: int, boil: float, drawing: int) -> Artwork:
        """One frame of the last span. With some `boil`, each `drawing` of it differs."""
        strokes, given, sitting = self._frames.strokes[at].clone(), self._subjects[at], self._sitting
        strokes[:, Stroke.COLOUR].clamp_(0, 1)
        key = self._subjects[-1]
        if given is not key and any(each is not None for each in (given.mask, given.alpha, key.mask, key.alpha)):
            sitting = self._easel.set_up(given, sitting.attention)  # for the frame's own ground and stencil
        if boil:
            strokes = boiled(strokes, self._frames.quirks, boil, drawing, self._medium, sitting.scene.spacing)
        if (border := self._border) is not None:
            size = size_of(sitting.scene.subject)
            heads = border.new_zeros(()) if sitting.attention.skin is None else resize(sitting.attention.skin, size)
            sitting = sitting._replace(stencil=both(sitting.stencil, resize(border, size).maximum(heads)))
        # With no attention there is no masking fluid, whose specks would come and go.
        passes = self._layer.printed(strokes)[None].split(self._frames.counts, 1)
        return self._easel.artwork(sitting._replace(attention=Attention()), passes)

    @property
    def _medium(self) -> Medium:
        return self._easel.painter.medium

    def _sections(self) -> list[Section]:
        underpainted = round(self._underpainted * self._medium.strokes)
        return sections(parts(self._medium, self._sitting.scene, self._sitting.attention, underpainted))

    def _in_tones(self, pictures: Tensor) -> Tensor:
        return in_key(self._easel.exposed(Subject(small(pictures), None, None, None)).picture, self._medium)

    def _error(self) -> Tensor:
        scene = self._sitting.scene
        return small(touching_up.error(self.tracks, self._medium, scene), size_of(scene.subject))

    def _adapt(self, given: Subject, motion: Motion) -> None:
        """A mask that grows gets more strokes. When all the scene changes, the exposure and the ground follow it."""
        easel = self._easel
        easel.share = painted_share(given)
        strokes = medium_for(self._layer.artist.medium, easel.painter.settings, easel.share).strokes
        easel.painter = replace(easel.painter, medium=self._medium.but(strokes=strokes))
        if motion.changed.min() < 1:
            return
        if easel.white is not None:
            wanted = (paper_white(given.picture) - easel.white) / motion.frames
            easel.white += min(max(wanted, -_BRIGHTENING), _DARKENING) * motion.frames
        with torch.no_grad():
            miss = easel.ground_for(given.picture) - easel.ground
        easel.ground = easel.ground + _GROUND_STEP * miss.sign() * (miss.abs() > _GROUND_SLACK)

    def _keep_washes(self) -> None:
        """A wash's first stroke seeds its water, which must not change when that stroke goes."""
        if self._medium.compositor == "glaze":
            rows = self.tracks.presence.nonzero()[:, 0]
            coat = self.tracks.coat[rows]
            first = rows[torch.diff(coat, prepend=coat[:1] - 1) > 0]
            self.tracks.strokes[first, Stroke.SEED] = (self.tracks.coat[first] * _GOLDEN).frac()

    def _finish(self, share: Tensor | float) -> None:
        if len(self.tracks):
            self._keep_washes()
            strokes, sitting = self.tracks.strokes, self._sitting
            wanted = finished(strokes[None], self._medium, sitting.scene, sitting.attention)[0] - strokes
            self.tracks.finish = torch.lerp(self.tracks.finish, wanted, share)
