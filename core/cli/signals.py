"""Ctrl-C, `kill` and a closed terminal all end a command the same way, so that none loses more work than another."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int, message: str = "Cancelled.") -> None:
        super().__init__(message)
        self.status = 128 + number  # as shells report it


class Signals:
    """A signal raises `Interrupted`. While `deferred`, the first is only noted, and the job ends when it can."""

    def __init__(self) -> None:
        self.received = 0
        self.deferred = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        # Python gives signals only to its main thread, and `nohup` asks for one to stay ignored.
        ours = _SIGNALS if threading.current_thread() is threading.main_thread() else []
        before = {each: signal.signal(each, self._handle) for each in ours if signal.getsignal(each) != signal.SIG_IGN}
        try:
            yield
        finally:
            for each, handler in before.items():
                signal.signal(each, handler)

    def _handle(self, number: int, _: object) -> None:
        first, self.received = not self.received, number
        # Terminals and job schedulers repeat their signals, which must not break into the saving. A person may insist.
        if (first and not self.deferred) or (not first and number == signal.SIGINT):
            raise Interrupted(number)
