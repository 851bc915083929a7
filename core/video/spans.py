"""Divides a clip into spans, each of which ends on a key frame. Their motion is found ahead, on other threads."""

import functools
import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from torch import Tensor

from ..imaging.pictures import size_of
from ..painting.attention import Attention
from ..painting.subject import Subject
from .clip import Frame
from .motion import Flow, Step, small, step_between, tv_l1

Search = Callable[[Subject], Attention]

_SEARCH_EVERY = 12  # frames, which is a whole number of spans
_MOST_THREADS, _PIXELS_AHEAD = 8, 2**24


class Span(NamedTuple):
    """A frame that begins a shot, or has nothing to paint, is a span of its own, with no steps."""

    frames: list[Frame]
    steps: list[Step]  # to each frame from the one before
    found: Attention | None = None  # in the last frame, if that was searched


class _Begun(NamedTuple):
    """A frame, and calls that wait for what is being worked out about it."""

    frame: Frame
    step: Callable[[], Step | None]
    found: Callable[[], Attention] | None


def spans(clip: Iterator[Frame], longest: int, search: Search, flow: Flow | None) -> Generator[Span, None, None]:
    """If the clip fails, the frames before the fault are still given."""
    threads = min(max((os.cpu_count() or 1) - 1, 1), _MOST_THREADS)
    with ExitStack() as stack:
        workers, reader = ThreadPoolExecutor(threads, "atelier-flow"), ThreadPoolExecutor(1, "atelier-frames")
        for pool in (workers, reader):
            stack.callback(pool.shutdown, cancel_futures=True)
        span = Span([], [])
        try:
            begun = _ahead(_begun(clip, search, flow, workers), reader, longest + threads)
            for number, (frame, measure, found) in enumerate(begun):
                if (step := measure()) is None:
                    yield from [span] * bool(span.frames)
                    span = Span([], [])
                    yield Span([frame], [])
                    continue
                span = Span([*span.frames, frame], [*span.steps, step], found and found())
                if found or number % longest == 0 or sum(each.strain for each in span.steps) > 1:
                    yield span
                    span = Span([], [])
        except Exception:
            yield from [span] * bool(span.frames)
            raise
        yield from [span] * bool(span.frames)


def _begun(clip: Iterator[Frame], search: Search, flow: Flow | None, workers: Executor) -> Iterator[_Begun]:
    last, stale = None, False
    for number, frame in enumerate(clip):
        subject, changed, found = frame.subject, frame.changed, None
        step: Callable[[], Step | None] = type(None)
        if last is not None and subject is not None and changed is not None:
            step = functools.partial(_step, last.picture, subject.picture, changed, flow or tv_l1)
            # A flow of the caller's may use the GPU, which no other thread may do while a loop's step is captured.
            step = step if flow else workers.submit(step).result
            stale |= bool(changed.any())
            if stale and number % _SEARCH_EVERY == 0:
                found, stale = workers.submit(search, subject).result, False
        last = subject
        yield _Begun(frame, step, found)


def _step(before: Tensor, after: Tensor, changed: Tensor, flow: Flow) -> Step | None:
    moves = flow(before, after).cpu() if changed.any() else changed.repeat(1, 2, 1, 1)
    return step_between(small(before), small(after), moves, changed)


def _ahead(items: Iterator[_Begun], reader: Executor, most: int) -> Iterator[_Begun]:
    """The same items, made on the reader's one thread before they are needed: `most` of them, or fewer large ones."""
    coming = deque([reader.submit(list, itertools.islice(items, 1))])
    while made := coming.popleft().result():
        pixels = math.prod(size_of(made[0].frame.source))
        while len(coming) < min(most, max(_PIXELS_AHEAD // pixels, 1)):
            coming.append(reader.submit(list, itertools.islice(items, 1)))
        yield made[0]
