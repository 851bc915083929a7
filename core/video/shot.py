"""One shot: a painting of its first frame, which is then kept true to each of the others.

A place is *damaged* when its error has grown past what it was when last painted. Damage decides where strokes are
replaced, and how far refining may move them. Nothing else does, so a part of the scene that is still stays as it is.
"""

from dataclasses import replace

import torch
from torch import Tensor

from ..artwork import Artwork, Medium, Stroke
from ..imaging.pictures import resize, size_of
from ..painting.brushwork import brushwork, finished, parts
from ..painting.easel import Easel, painted_share
from ..painting.settings import medium_for
from ..painting.subject import Subject, both
from ..painting.tones import paper_white
from ..runtime.studio import Studio
from . import touching_up
from .boil import boiled
from .carrying import carry
from .motion import SIDE, Motion, small
from .renewal import Renewer
from .sections import Section, sections
from .tracks import UNDERPAINTING, Tracks
from .watching import Watcher
from .wear import retired

_FULL_DAMAGE = 0.06  # of error, over what a place had before
_UNNOTICED, _UNNOTICED_SHARE = 0.005, 0.1  # error that is no damage: an amount, and a share of what was there
_FORGIVEN = 0.15  # the share of damage that is accepted at each frame, since not all can be mended
_CALMING = 0.25  # of a place's activity, in each frame after it has changed
_REFINISHING = 0.1  # how fast a stroke's thickness and broken colour follow its surroundings
_GROUND_SLACK, _GROUND_STEP = 0.1, 0.01  # a ground that is further from the wanted one moves this far in a frame
_BRIGHTENING, _DARKENING = 0.005, 0.02  # of a glaze's white in a frame; lights must not burn out while it follows
_GOLDEN = 0.618  # whose multiples fall far apart between 0 and 1


class Shot:
    def __init__(self, easel: Easel, medium: Medium, given: Subject, border: Tensor | None, studio: Studio) -> None:
        """`medium` is the artist's own, before any settings. `border` is a stencil for all the frames."""
        self._easel, self._own_medium, self._border = easel, medium, border
        self._watcher = Watcher(self._medium)
        self._sitting = easel.set_up(given, self._watcher.attention(easel.exposed(given)))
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
        self._target, self._tolerated = self._small_target(), self._error()
        self._activity, self._renewer = torch.zeros_like(self._tolerated), Renewer(self._tolerated)

    @property
    def at_rest(self) -> bool:
        """Whether another frame with no change would look the same."""
        return not (self._activity.any() or (self.tracks.presence < 1).any() or self.tracks.leaving.any())

    def follow(self, given: Subject, motion: Motion, studio: Studio) -> None:
        """Bring the painting to the next frame."""
        self._adapt(given, motion)
        self._sitting = self._easel.set_up(given, self._watcher.attention(self._easel.exposed(given), motion))
        painter, planned, scene = self._easel.painter, self._sections(), self._sitting.scene
        before, self._target = self._target, self._small_target()
        carry(self.tracks, self._medium, scene, motion, before, self._target)

        self._activity = motion.changed.maximum(motion.carried(self._activity) - _CALMING)
        tolerated = motion.carried(self._tolerated) * (1 - motion.uncovered)
        excess = self._error() - tolerated * (1 + _UNNOTICED_SHARE) - _UNNOTICED
        damage = (excess / _FULL_DAMAGE).clamp(0, 1) * self._activity

        self.tracks = retired(self.tracks, planned, damage, motion.covered, self._activity)
        self.tracks = self._renewer.renewed(self.tracks, painter, planned, damage, motion)
        self._keep_washes()
        touching_up.touch_up(self.tracks, painter, planned, damage, self._activity, studio)
        error = self._error()
        self._tolerated = error.minimum(torch.lerp(tolerated, error, _FORGIVEN))
        self._finish(self.tracks.youth.maximum(_REFINISHING * self.tracks.at(self._activity, scene))[:, None])

    def artwork(self, boil: float = 0.0, drawing: int = 0) -> Artwork:
        """The present frame. With some `boil`, each `drawing` of it differs."""
        tracks, sitting = self.tracks, self._sitting
        strokes = (tracks.strokes + tracks.finish) * tracks.fading(self._medium)
        strokes[:, Stroke.COLOUR].clamp_(0, 1)
        if boil:
            strokes = boiled(strokes, tracks.quirk, boil, drawing, self._medium, sitting.scene.spacing)
        if (border := self._border) is not None:
            size = size_of(sitting.scene.subject)
            heads = border.new_zeros(()) if sitting.attention.skin is None else resize(sitting.attention.skin, size)
            sitting = sitting._replace(stencil=both(sitting.stencil, resize(border, size).maximum(heads)))
        return self._easel.artwork(sitting, tracks.passes(strokes))

    @property
    def _medium(self) -> Medium:
        return self._easel.painter.medium

    def _sections(self) -> list[Section]:
        underpainted = round(self._underpainted * self._medium.strokes)
        return sections(parts(self._medium, self._sitting.scene, self._sitting.attention, underpainted))

    def _small_target(self) -> Tensor:
        scene = self._sitting.scene
        return small(scene.target(self._medium, scene.view(1 / SIDE)), size_of(scene.subject))

    def _error(self) -> Tensor:
        scene = self._sitting.scene
        return small(touching_up.error(self.tracks, self._medium, scene), size_of(scene.subject))

    def _adapt(self, given: Subject, motion: Motion) -> None:
        """A mask that grows gets more strokes. When all the scene changes, the exposure and the ground follow it."""
        easel = self._easel
        easel.share = painted_share(given)
        strokes = medium_for(self._own_medium, easel.painter.settings, easel.share).strokes
        easel.painter = replace(easel.painter, medium=self._medium.but(strokes=strokes))
        if motion.changed.min() < 1:
            return
        if easel.white is not None:
            easel.white += min(max(paper_white(given.picture) - easel.white, -_BRIGHTENING), _DARKENING)
        with torch.no_grad():
            miss = easel.ground_for(given.picture) - easel.ground
        easel.ground = easel.ground + _GROUND_STEP * miss.sign() * (miss.abs() > _GROUND_SLACK)

    def _keep_washes(self) -> None:
        """A wash's first stroke seeds its water, which must not change when that stroke goes."""
        if self._medium.compositor == "glaze":
            coat = self.tracks.coat
            first = torch.diff(coat, prepend=coat[:1] - 1) > 0
            self.tracks.strokes[first, Stroke.SEED] = (coat[first] * _GOLDEN).frac()

    def _finish(self, share: Tensor | float) -> None:
        if len(self.tracks):
            self._keep_washes()
            strokes, sitting = self.tracks.strokes, self._sitting
            wanted = finished(strokes[None], self._medium, sitting.scene, sitting.attention)[0] - strokes
            self.tracks.finish = torch.lerp(self.tracks.finish, wanted, share)
