"""Makes calls in other processes, so that they don't hold this one's interpreter lock.

A GPU's frame is thousands of small torch calls, and the flow thousands of small NumPy ones, so on threads they would
keep each other waiting. `multiprocessing` won't do, since its workers import the host's main module. This file is also
the workers' program, so it imports nothing of Atelier's.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_KEPT_SECONDS = 60.0  # after a job, since a worker takes as long to start as a GPU takes over twenty frames


class Processes:
    """As many are started as there are threads that call at once."""

    def __init__(self) -> None:
        self._idle, self._failed = deque[Any](), False
        self._retiring = threading.Timer(0, self.close)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._retiring.cancel()
        try:
            yield
        finally:
            self._retiring = threading.Timer(_KEPT_SECONDS, self.close)
            self._retiring.daemon = True
            self._retiring.start()

    def call[T](self, work: Callable[[], T]) -> T:
        """`work` must be a library's function that can be pickled. If a worker fails, calls are made here instead."""
        if self._failed:
            return work()
        worker = None
        try:
            worker = self._take() or _started()
            _send(work, worker.stdin)
            result: T = pickle.load(worker.stdout)
        except Exception as error:
            self._failed = True
            logging.getLogger("atelier").warning("Atelier can't use other processes, so video is slower: %r", error)
            if worker:
                _end(worker)
            return work()
        self._idle.append(worker)
        return result

    def close(self) -> None:
        while worker := self._take():
            _end(worker)
        self._failed = False

    def _take(self) -> Any:
        with suppress(IndexError):
            return self._idle.pop()


def _started() -> Any:
    return subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # which keeps Ctrl+C from it. It ends when its input does.
    )


def _end(worker: Any) -> None:
    with suppress(OSError), worker:
        worker.kill()


def _send(value: object, pipe: Any) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


if __name__ == "__main__":
    with suppress(EOFError):
        while True:
            _send(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)
