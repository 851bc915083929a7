"""What matters in a subject: its heads, what the user marks, and what stands out. Those get close-ups."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Medium
from ..imaging.faces import Face
from ..imaging.heads import Head, each_head
from ..imaging.pictures import Size, blur, luma, resize, shrink, size_of, with_long_side
from .scene import Box

_SIDE = 256  # px of the maps
_BORDER = 0.06  # of each side, whose colours are taken for the background's
_OFF_CENTRE = 0.42  # the deviation of the preference for the middle, as a share of the side
_SHARP_ENOUGH = 0.012  # busier texture than this counts for no more
_WARMTH = 1.0  # what the colours of skin and fur add
# Where the eyes, the nose and the mouth are, and their radii, in sides of a face from its middle.
_FEATURES = ((-0.19, -0.11, 0.17, 0.12), (0.19, -0.11, 0.17, 0.12), (0, 0.1, 0.11, 0.1), (0, 0.27, 0.2, 0.11))
_EYE_EDGE = 0.65  # of a head's likeliest place for an eye
_SMALL_HEAD, _EYES_WEIGHT = 0.025, 0.55  # a head's share of the picture; and its eyes' claim on the strokes
_SUBJECT_RADIUS = 0.2  # of the close-up that a picture with no face gets, as a share of the short side
_SUBJECT_WEIGHT = 0.7  # of that close-up, beside a face's
# A style can't paint a head finely that is over this share of the picture, so only its features get a close-up. With
# few strokes a head has half of them, and may be larger.
_LARGE_HEAD, _FEW = (0.12, 0.35), 300
_CONTEXT = 1.35  # a close-up is judged in a window this much larger than it, so that no stroke strays unseen
_MOST_CLOSE_UPS = 8


class CloseUp(NamedTuple):
    focus: Tensor  # over the whole canvas, white where its strokes go
    importance: Tensor
    window: Box
    area: float  # of its focus, in artwork coordinates
    weight: float  # its claim on the strokes, beside the others
    touches: bool = False  # whether it lies within another, and needs only the finest brushes


class _Head(NamedTuple):
    """Masks over the whole canvas."""

    whole: Tensor
    features: Tensor
    eyes: Tensor


class Attention(NamedTuple):
    importance: Tensor | None = None
    close_ups: tuple[CloseUp, ...] = ()
    skin: Tensor | None = None


def heads_in(subject: Tensor) -> list[Head]:
    return each_head(subject, with_long_side(size_of(subject), _SIDE))


def attend(
    subject: Tensor, focus: Tensor | None, mask: Tensor | None, medium: Medium, found: list[Head] | None = None
) -> Attention:
    """Heads and the subject are sought only with some `emphasis`. What `focus` marks always gets close-ups.

    `found` is what `heads_in` gave, for a subject that is painted more than once.
    """
    size, emphasis = with_long_side(size_of(subject), _SIDE), medium.emphasis
    importance, close_ups, skin = subject.new_zeros(1, 1, *size), list[CloseUp](), None
    allowed = 1.0 if mask is None else resize(mask, size)
    if focus is not None:
        importance = resize(focus, size)
        close_ups += [close_up(part, part, 1.0) for part in _parts(focus)]
    if emphasis:
        salient = saliency(resize(subject, size).cpu()).to(subject.device) * allowed
        heads = [_masks_of(head, size) for head in (heads_in(subject) if found is None else found)]
        heads = [_Head(*(each.to(subject.device) * allowed for each in head)) for head in heads]
        heads = [head for head in heads if head.whole.max() > 0.5]
        close_ups += [each for head in heads for each in _close_ups_of(head, medium)]
        skin = torch.stack([head.whole for head in heads]).amax(0) if heads else None
        if not close_ups and medium.goal != "style":
            close_ups.append(close_up(_around_the_peak(salient) * allowed, salient, _SUBJECT_WEIGHT * emphasis))
        importance = importance.maximum(emphasis * (salient if skin is None else (0.7 * salient).maximum(skin)))
    kept = tuple(each for each in close_ups if each.area)[:_MOST_CLOSE_UPS]
    return Attention(importance if emphasis or focus is not None else None, kept, skin)


def _close_ups_of(head: _Head, medium: Medium) -> list[CloseUp]:
    """A large head's strokes are too broad for its eyes, which get a close-up of their own."""
    whole, share = close_up(head.whole, head.features, medium.emphasis), head.whole.mean()
    if medium.goal == "style":  # which paints no place twice
        large = share > _LARGE_HEAD[medium.strokes < _FEW]
        return [close_up(head.features, head.eyes, medium.emphasis) if large else whole]
    eyes = close_up(head.eyes, head.eyes, _EYES_WEIGHT * medium.emphasis)._replace(touches=True)
    return [whole, eyes] if share > _SMALL_HEAD else [whole]


def _masks_of(head: Head, size: Size) -> _Head:
    if head.face:
        features = [head.face.ellipse(each, size) for each in _FEATURES]
        return _Head(head.area, torch.stack(features).amax(0), features[0].maximum(features[1]))
    eyes = head.eyes / head.eyes.max()
    return _Head(head.area, eyes, ((eyes - _EYE_EDGE) * 5 + 0.3).clamp(0, 1))


def saliency(picture: Tensor) -> Tensor:
    """`[1, 1, H, W]` in 0..1: what is sharp, unlike the borders in colour, and near the middle."""
    height, width = size_of(picture)
    tone = (luma(picture) + 0.03).sqrt()
    sharp = blur((tone - blur(tone, 1.5)).abs().clamp(max=_SHARP_ENOUGH), 0.03 * _SIDE)
    colours = blur(torch.cat([tone, 2 * (picture - luma(picture))], 1), 2.0)
    rows, columns = max(round(_BORDER * height), 1), max(round(_BORDER * width), 1)
    # A sitter runs off the bottom of the picture, so that border is not taken for background.
    borders = colours[..., :rows, :], colours[..., :columns], colours[..., -columns:]
    samples = torch.cat([F.adaptive_avg_pool2d(each, 6).flatten(2) for each in borders], 2)
    nearest = torch.cdist(colours.flatten(2).mT, samples.mT).topk(8, largest=False).values.mean(2)
    unlike = blur(nearest.view(1, 1, height, width), 0.03 * _SIDE)
    down, across = (torch.linspace(-0.5, 0.5, side, device=picture.device) / _OFF_CENTRE for side in (height, width))
    central = (-((down[:, None] + 0.15) ** 2 + across**2) / 2).exp()
    # Skin of every tone, and most fur, lies between red and yellow, and is not a pure colour.
    red, green, blue = blur(picture, 2.0).split(1, 1)
    hue, purity = (green - blue) / (red - blue).clamp(min=0.01), (red - blue) / (red + 0.02)
    warm = (1.5 - 3 * (hue - 0.45).abs()).clamp(0, 1) * (2 - 6 * (purity - 0.42).abs()).clamp(0, 1)
    central = central * (1 + _WARMTH * blur(warm, 0.04 * _SIDE))
    score = ((sharp / (sharp.mean() + 1e-6) + 0.1) * (unlike / (unlike.mean() + 1e-6) + 0.3)).sqrt() * central
    return (score / (score.flatten().quantile(0.95) + 1e-6)).clamp(0, 1) ** 1.5


def _around_the_peak(salient: Tensor) -> Tensor:
    size = size_of(salient)
    radius = _SUBJECT_RADIUS * min(size) / max(size)
    row, column = divmod(int(blur(salient, 0.4 * radius * _SIDE).argmax()), size[1])
    return Face(column / _SIDE, row / _SIDE, radius, 0).ellipse((0, 0, 1.3, 1.3), size).to(salient.device)


def _parts(focus: Tensor) -> list[Tensor]:
    """The separate things that a mask marks. Near ones are merged until they are few."""
    from scipy import ndimage  # which would slow the host's start

    small = shrink(focus, 2 * _SIDE)
    small = small / small.max()
    marked, reach = (small[0, 0] > 0.3).cpu().numpy(), _SIDE // 16
    while (found := ndimage.label(ndimage.maximum_filter(marked, reach)))[1] > _MOST_CLOSE_UPS // 2:
        reach *= 2
    return [small * torch.from_numpy(found[0] == number + 1).to(small.device) for number in range(found[1])]


def close_up(focus: Tensor, importance: Tensor, weight: float) -> CloseUp:
    (height, width), inside = size_of(focus), focus[0, 0] > 0.3
    if not inside.any():
        return CloseUp(focus, importance, (0, 0, 0, 0), 0, 0)
    unit, (rows, columns) = max(height, width), inside.nonzero().T.float()
    margin = (_CONTEXT - 1) / 2 * max(rows.max() - rows.min(), columns.max() - columns.min()) + 2
    corners = columns.min() - margin, rows.min() - margin, columns.max() + 1 + margin, rows.max() + 1 + margin
    left, top, right, bottom = (
        min(max(float(each), 0), most) / unit for each, most in zip(corners, (width, height) * 2, strict=True)
    )
    return CloseUp(focus, importance, (left, top, right, bottom), float(inside.sum()) / unit**2, weight)
