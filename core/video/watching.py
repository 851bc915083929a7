"""Keeps attention on heads and on the subject as they move. A search is slow, so between searches it is carried."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import resize, size_of
from ..painting.attention import Attention, CloseUp, attend, close_up
from ..painting.subject import Subject, both
from .motion import Motion

_PATIENCE = 24  # frames for which a head is still followed when searches miss it, as they may once it turns away
_SAME_PLACE = 0.55  # intersection over union; a close-up that is found again as nearly as this is left as it is
_EASING = 0.2  # of the way to newly found maps in a frame, since masking fluid and dodging follow them at once


class Watcher:
    def __init__(self, medium: Medium) -> None:
        self._medium, self._found, self._eased = medium, Attention(), Attention()
        self._since_a_head = 0

    def attention(self, given: Subject, searched: Attention | None, motion: Motion | None = None) -> Attention:
        """For each key in turn. The first has been searched, and the others have a motion."""
        region = both(given.mask, given.alpha)
        if motion is not None:
            self._found, self._eased = _carried(self._found, motion), _carried(self._eased, motion)
            self._since_a_head += motion.frames
        if searched is not None:
            if not self._medium.emphasis:  # as in a wash under ink, which leaves the detail to the pen
                searched = searched._replace(close_ups=())
            self._take(_mapped(searched, lambda field: field.to(given.picture.device)))
        found = self._found
        if motion is not None:
            share = (1 - (1 - _EASING) ** motion.frames) * motion.changed
            found = found._replace(
                importance=_towards(self._eased.importance, found.importance, share),
                skin=_towards(self._eased.skin, found.skin, share),
            )
        self._eased = found._replace(close_ups=())
        if given.focus is None:
            return found
        marked = attend(given.picture, given.focus, region, self._medium.but(emphasis=0))
        assert marked.importance is not None
        importance = marked.importance if found.importance is None else marked.importance.maximum(found.importance)
        return Attention(
            importance, marked.close_ups + (() if self._found.skin is None else found.close_ups), found.skin
        )

    def _take(self, found: Attention) -> None:
        known = self._found
        if found.skin is not None:
            self._since_a_head = 0
        elif known.skin is not None and self._since_a_head <= _PATIENCE:
            return
        steady = (next((old for old in known.close_ups if _same(old, new)), new) for new in found.close_ups)
        self._found = found._replace(close_ups=tuple(steady))


def _same(old: CloseUp, new: CloseUp) -> bool:
    return bool(old.focus.minimum(new.focus).sum() > _SAME_PLACE * old.focus.maximum(new.focus).sum())


def _towards(old: Tensor | None, new: Tensor | None, share: Tensor) -> Tensor | None:
    """A map that is missing is all 0."""
    if (like := new if old is None else old) is None:
        return None
    start, end = (torch.zeros_like(like) if each is None else each for each in (old, new))
    return torch.lerp(start, end, resize(share, size_of(like)))


def _mapped(attention: Attention, change: Callable[[Tensor], Tensor]) -> Attention:
    importance, skin = (each if each is None else change(each) for each in (attention.importance, attention.skin))
    close_ups = (
        each._replace(focus=change(each.focus), importance=change(each.importance)) for each in attention.close_ups
    )
    return Attention(importance, tuple(close_ups), skin)


def _carried(attention: Attention, motion: Motion) -> Attention:
    moved = _mapped(attention, motion.carried)
    close_ups = (
        close_up(each.focus, each.importance, each.weight)._replace(touches=each.touches) for each in moved.close_ups
    )
    return moved._replace(close_ups=tuple(each for each in close_ups if each.area))
