"""The last step of the inspiration procedure: what is painted, given a subject and its imagination."""

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import blur, cover, luma, opaque, resize, shrink, single, size_of
from ..imaging.sampling import read
from ..objectives.dirdist import direction_field, orientation
from ..runtime import limits
from .attention import Attention

_SIDE = 384  # px at which the two are compared
_FLOW_REACH, _COMBINGS, _COMB_STEP = 6.0, 24, 1.5  # px over which the texture's directions agree; and px at a time
_RHYTHM, _MOST_GAIN = 0.075, 2.5  # the contrast that its lights and darks are brought to
_KEPT_CLEAR = 0.8  # of the most important parts; heads are kept whole
_OUTLINE_REACH, _STRONG_OUTLINE = 2.0, 0.0175  # px; and the contrast over that which keeps an outline clear
_MORE_STROKES, _LONGER = 1.4, 2.0  # times the medium's number of strokes, and their least length
_FINER, _BROADER = 0.45, 1.2  # times its first brush, and its last
_EVENED = 0.3  # the share of the subject's importance that is kept


def for_rhythm(medium: Medium) -> Medium:
    """The brushes are nearer in size, so that the texture is told by whole strokes, not by washes and specks."""
    broadest = max(medium.broadest * _FINER, medium.finest)
    strokes = min(round(medium.strokes * _MORE_STROKES), limits.STROKES)
    shortest = min(medium.shortest * _LONGER, medium.longest)
    finest = min(medium.finest * _BROADER, broadest)
    return medium.but(strokes=strokes, shortest=shortest, broadest=broadest, finest=finest)


def evened(attention: Attention) -> Attention:
    """The background shows most of the texture, so it gets its share of the fine strokes."""
    return attention if attention.importance is None else attention._replace(importance=_EVENED * attention.importance)


def inspired(subject: Tensor, imagination: Tensor, attention: Attention) -> Tensor:
    """The subject with the imagination's lights and darks, but for its heads, its outlines and what stands out."""
    small = shrink(subject, _SIDE)
    size = size_of(small)
    change = cover(opaque(single(imagination, "imagination")), size).to(subject.device) - small
    tone = blur(luma(small), 1.0)
    contrast = blur((tone - blur(tone, _OUTLINE_REACH)).abs(), _OUTLINE_REACH)
    clear = (contrast / _STRONG_OUTLINE - 0.5).clamp(0, _KEPT_CLEAR)
    for place, share in ((attention.importance, _KEPT_CLEAR), (attention.skin, 1.0)):
        if place is not None:
            clear = torch.maximum(clear, share * resize(place, size))
    change = _combed(change)
    change = change * (_RHYTHM / (change.std() + 1e-6)).clamp(max=_MOST_GAIN) * (1 - clear)
    return (subject + resize(change, size_of(subject), "bicubic")).clamp(0, 1)


def _combed(texture: Tensor) -> Tensor:
    """Smoothed along its own directions, which draws specks out into lines that a brush can follow."""
    height, width = size_of(texture)
    cos, sin = orientation(direction_field(blur(texture, 1.0), _FLOW_REACH)).doubled[0]
    step = torch.view_as_real(torch.polar(torch.full_like(cos, _COMB_STEP), sin.atan2(cos) / 2))
    rows, columns = (torch.arange(side, device=texture.device) + 0.5 for side in (height, width))
    here = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)
    for _ in range(_COMBINGS):
        ahead, behind = (read(texture, points[None], (width, height)) for points in (here + step, here - step))
        texture = (ahead + behind).permute(0, 3, 1, 2) / 2
    return texture
