"""A studio that shows a progress bar, times the job, and can be stopped by a signal."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from tqdm import tqdm

from ..artwork import Layer
from ..render.warm_up import warm_up
from ..runtime.studio import Preview, Studio
from .signals import Signals


class TerminalStudio(Studio):
    def __init__(self, device: str | None, model_folders: Iterable[Path]) -> None:
        super().__init__(device, model_folders)
        self._bar = tqdm(
            total=1.0, bar_format="{percentage:3.0f}% {bar:20} {elapsed} {desc}", leave=False, disable=None
        )
        self._aside: list[float] = []  # a list, since the studio's parts share it
        self.on_preview: Callable[[Preview], None] | None = None
        self.signals = Signals()
        self.keeps_unfinished = False  # whether an interrupted job is worth saving as it stands

    def __enter__(self) -> "TerminalStudio":
        self._began = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
        self.seconds = time.perf_counter() - self._began - sum(self._aside)

    def show(self, fraction: float, preview: Preview | None, note: str) -> None:
        self._bar.set_description_str(note, refresh=False)
        self._bar.update(fraction - self._bar.n)
        if preview and self.on_preview:
            self.on_preview(preview)

    def stopping(self) -> bool:
        # Until a loop first asks, there is nothing to keep, so a signal cancels at once.
        self.signals.deferred = self.keeps_unfinished
        return self.keeps_unfinished and bool(self.signals.received)

    def model[Module: torch.nn.Module](self, key: Hashable, build: Callable[[], Module]) -> Module:
        with self._off_the_clock():
            return super().model(key, build)

    def compile(self, *kinds: type[Layer]) -> None:
        """Compile or load the kernels for these layers now, so that the job's time leaves that out."""
        with self._off_the_clock():
            warm_up(self.part(0, 0), kinds)

    @contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._aside.append(time.perf_counter() - began)
