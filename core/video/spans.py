"""Divides a clip into spans, each of which ends on a key frame. Their motion is found ahead, on other threads."""

import functools
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from ..imaging.pictures import Size, size_of
from ..painting.attention import Attention
from ..painting.subject import Subject
from .clip import Frame, Given, steadied
from .motion import Flow, Step, step_between, tv_l1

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


def spans(
    clip: Iterator[Given], shape: Size | None, longest: int, search: Search, flow: Flow | None
) -> Generator[Span, None, None]:
    """If the clip fails, the frames before the fault are still given.

    Only this thread reads the clip or calls `flow`. Either may use the GPU, as no other may while a step is captured.
    """
    threads = min(max((os.cpu_count() or 1) - 1, 1), _MOST_THREADS)
    with ExitStack() as stack:
        workers, preparer = ThreadPoolExecutor(threads, "atelier-flow"), ThreadPoolExecutor(1, "atelier-frames")
        for pool in (workers, preparer):
            stack.callback(pool.shutdown, cancel_futures=True)

        def begin(given: Iterator[Given]) -> Iterator[_Begun]:
            return _begun(steadied(given, shape), search, flow, workers)

        span = Span([], [])
        try:
            for number, (frame, measure, found) in enumerate(_ahead(clip, begin, preparer, longest + threads + 1)):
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
        found = None
        step: Callable[[], Step | None] = type(None)
        if last is not None and frame.subject is not None and frame.changed is not None:
            step = functools.partial(_step, last, frame, flow)
            step = step if flow else workers.submit(step).result
            stale |= bool(frame.changed.any())
            if stale and number % _SEARCH_EVERY == 0:
                found, stale = workers.submit(search, frame.subject).result, False
        last = frame
        yield _Begun(frame, step, found)


def _step(last: Frame, frame: Frame, flow: Flow | None) -> Step | None:
    assert last.subject and frame.subject and last.small is not None and frame.small is not None
    assert frame.changed is not None
    before, after, changed = last.small[:, :3], frame.small[:, :3], frame.changed
    if not changed.any():
        moves = changed.repeat(1, 2, 1, 1)
    else:
        moves = flow(last.subject.picture, frame.subject.picture).cpu() if flow else tv_l1(before, after)
    return step_between(before, after, moves, changed)


def _ahead(
    clip: Iterator[Given], begin: Callable[[Iterator[Given]], Iterator[_Begun]], preparer: Executor, most: int
) -> Iterator[_Begun]:
    """What `begin` makes of each frame, on the preparer's one thread: `most` frames early, or fewer large ones."""
    fed, coming, fault = deque[Given](), deque[Future[_Begun]](), None
    made = begin(iter(fed.popleft, None))
    while True:
        try:
            given = next(clip)
        except Exception as error:
            fault = error
            break
        fed.append(given)
        coming.append(preparer.submit(made.__next__))
        if len(coming) >= min(most, max(_PIXELS_AHEAD // math.prod(size_of(given.picture)), 2)):
            yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()
    if not isinstance(fault, StopIteration):
        raise fault
