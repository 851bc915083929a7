"""ComfyUI as a studio: its progress bar, its previews and its Cancel button."""

import time
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import comfy.model_management as memory
from comfy.utils import ProgressBar
from server import PromptServer

from ..core.imaging.pictures import shrink, to_image
from ..core.runtime.studio import Preview
from .devices import HostDevice

_TICKS = 1000
_PREVIEW_SIDE = 512
_PREVIEW_SECONDS = 0.4  # at least this long between previews,
_PREVIEW_SHARE = 0.04  # and long enough that they take this share of the time at most


@dataclass(eq=False)
class _Run:
    """One execution of a node, shared by all parts of its studio."""

    node: str
    bar: Any
    next_preview: float = 0.0
    stop: bool = False


_running: WeakSet[_Run] = WeakSet()


def stop_and_keep(node: str) -> None:
    """End a node's run early, if it is running. In a subgraph its id is the last part of a path."""
    for run in list(_running):
        run.stop |= run.node.rpartition(":")[2] == node


class HostStudio(HostDevice):
    def __init__(self, node: str) -> None:
        super().__init__()
        self._run = _Run(str(node), ProgressBar(_TICKS))
        _running.add(self._run)

    def check(self) -> None:
        memory.throw_exception_if_processing_interrupted()

    def stopping(self) -> bool:
        return self._run.stop

    def say(self, text: str) -> None:
        """A line of text on the node, for the client that queued it."""
        server = PromptServer.instance
        server.send_progress_text(text, self._run.node, server.client_id)

    def show(self, fraction: float, preview: Preview | None, note: str) -> None:
        run, began, picture = self._run, time.monotonic(), None
        if preview and began >= run.next_preview:
            # An RGBA image in a JPEG preview would kill the server.
            picture = "JPEG", to_image(shrink(preview()[:, :3], _PREVIEW_SIDE)), _PREVIEW_SIDE
            run.next_preview = began + max(_PREVIEW_SECONDS, (time.monotonic() - began) / _PREVIEW_SHARE)
        run.bar.update_absolute(round(fraction * _TICKS), _TICKS, picture)
        if note:
            self.say(note)
