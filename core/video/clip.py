"""Turns a stream of frames and masks into prepared subjects, each with its change from the one before."""

import itertools
from collections.abc import Iterable, Iterator, Sized
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..imaging.masks import fit_mask
from ..imaging.pictures import Size, as_picture, resize, single, size_of, split_alpha
from ..painting.subject import Subject, both, prepared
from ..runtime import limits
from ..runtime.errors import AtelierError
from .motion import changes, small

Pictures = Tensor | Iterable[Tensor]  # a batch, or pictures one after another

_ONE_OR_EACH = "give one for each frame, or one for all."
_CPU = torch.device("cpu")


class Given(NamedTuple):
    """A frame and its masks, as the user gave them."""

    picture: Tensor
    focus: Tensor | None
    mask: Tensor | None
    length: int = 1  # how many frames it is shown for


class Frame(NamedTuple):
    """All on the CPU."""

    source: Tensor
    subject: Subject | None  # None if nothing in it is to be painted
    small: Tensor | None  # the subject's picture and then its masks, at the size of the flow
    changed: Tensor | None  # see `changes`; None unless it and the frame before both have a subject
    length: int


def one_by_one(pictures: Pictures) -> Iterator[Tensor]:
    return iter(pictures.split(1) if isinstance(pictures, Tensor) and pictures.dim() == 4 else pictures)


def with_masks(frames: Pictures, focus: Pictures | None, mask: Pictures | None) -> Iterator[Given]:
    """Each frame, checked and on the CPU, with its own masks or the only ones."""
    focuses, masks, size = _for_every_frame(focus), _for_every_frame(mask), None
    for number, frame in enumerate(one_by_one(frames), 1):
        frame = single(frame, "frame")
        check_frame(number, size_of(frame), size := size or size_of(frame))
        if number == 1:
            _check_single_masks(size, focuses, masks)
        try:
            marked, inside = next(focuses), next(masks)
        except StopIteration:
            raise AtelierError(f"There is no mask for frame {number}: {_ONE_OR_EACH}") from None
        yield Given(frame.detach().cpu(), marked, inside)
    if size is None:
        raise AtelierError("There are no frames to paint.")


def check_frame(number: int, size: Size, first: Size, name: str = "") -> None:
    limits.at_most(number, limits.FRAMES, "frames in one video")
    limits.at_most(max(size), limits.VIDEO_SIDE, "pixels on a frame's long side")
    if size != first:
        raise AtelierError(
            f"{name or f'Frame {number}'} is {size[1]} × {size[0]}, but the first frame is {first[1]} × {first[0]}: "
            "make them all one size."
        )


def counted(frames: Pictures, **masks: Pictures | None) -> int:
    """How many frames there are, or 0 if that isn't known. What is wrong with the counts is refused now."""
    count = len(frames) if isinstance(frames, Sized) else 0
    limits.at_most(count, limits.FRAMES, "frames in one video")
    for name, each in masks.items():
        if count and isinstance(each, Sized) and len(each) not in (0, 1, count):
            raise AtelierError(f"The {name} has {len(each):,} frames and the video has {count:,}: {_ONE_OR_EACH}")
    return count


def with_even_sides(frame: Tensor) -> Tensor:
    """H.264 takes no others, so an odd side has its last pixels repeated."""
    height, width = size_of(frame)
    return F.pad(frame, (0, width % 2, 0, height % 2), mode="replicate") if height % 2 or width % 2 else frame


def _for_every_frame(masks: Pictures | None) -> Iterator[Tensor | None]:
    rest = (as_picture(each).detach().cpu() for each in one_by_one(() if masks is None else masks))
    first = list(itertools.islice(rest, 2))
    return itertools.chain(first, rest) if len(first) == 2 else itertools.repeat(first[0] if first else None)


def _check_single_masks(size: Size, *masks: Iterator[Tensor | None]) -> None:
    """One that serves every frame must mark something, as in a still."""
    focus, mask = (next(each) if isinstance(each, itertools.repeat) else None for each in masks)
    prepared(torch.zeros(1, 3, *size), focus, mask, None, _CPU)


def held(clip: Iterator[Given], hold: int) -> Iterator[Given]:
    """The first of every `hold` frames."""
    return (given._replace(length=1 + len(list(itertools.islice(clip, hold - 1)))) for given in clip)


def steadied(clip: Iterator[Given], shape: Size | None) -> Iterator[Frame]:
    """Where a frame differs from the last by mere noise, it keeps the old pixels."""
    last = before = None
    for given in clip:
        subject, changed = _subject(given, shape), None
        stack = None if subject is None else _stacked(subject)
        if subject is not None and stack is not None and last is not None and before is not None:
            changed = changes(before, stack)
            if changed.min() < 1:
                share = resize(changed, size_of(last.picture))
                picture = torch.lerp(last.picture, subject.picture, share) if changed.any() else last.picture
                subject = subject._replace(picture=picture)
                stack = _stacked(subject)
        last, before = subject, stack
        yield Frame(given.picture, subject, stack, changed, given.length)


def _subject(given: Given, shape: Size | None) -> Subject | None:
    """In a video, what a mask marks may be out of sight for a while."""
    size = size_of(given.picture)
    focus, mask = (each if each is None else fit_mask(each, size, _CPU) for each in (given.focus, given.mask))
    has_alpha = given.picture.shape[1] in (2, 4)
    shown = both(mask, split_alpha(given.picture)[1] if has_alpha else None)
    if shown is not None and not shown.any():
        return None
    marked = None if focus is None else both(focus, shown)
    return prepared(given.picture, focus if marked is not None and marked.any() else None, mask, shape, _CPU)


def _stacked(subject: Subject) -> Tensor:
    picture = small(subject.picture)
    masks = (torch.ones_like(picture[:, :1]) if each is None else small(each) for each in subject[1:])
    return torch.cat([picture, *masks], 1)
