"""ComfyUI as a studio: its progress bar, its previews and its Cancel button."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import comfy.model_management as memory
from comfy.utils import ProgressBar
from server import PromptServer
from torch import Tensor

from ..core.imaging.pictures import on_white, shrink, to_image
from ..core.runtime.studio import Preview
from . import sockets, stopping
from .devices import HostDevice

_TICKS = 1000
_PREVIEW_SIDE = 512
_PREVIEW_SECONDS = 0.4  # at least this long between previews,
_PREVIEW_SHARE = 0.04  # and long enough that they take this share of the time at most


@dataclass
class _Progress:
    """Shared by all parts of a studio."""

    bar: Any
    next_preview: float = 0.0


class HostStudio(HostDevice):
    def __init__(self) -> None:
        super().__init__()
        self._execution, self._progress = stopping.current(), _Progress(ProgressBar(_TICKS))

    def check(self) -> None:
        memory.throw_exception_if_processing_interrupted()

    def stopping(self) -> bool:
        return self._execution.stopped

    def show(self, fraction: float, preview: Preview | None, note: str) -> None:
        progress, began, picture = self._progress, time.monotonic(), None
        if preview and began >= progress.next_preview:
            picture = _as_preview(preview()[:, :3])
            progress.next_preview = began + max(_PREVIEW_SECONDS, (time.monotonic() - began) / _PREVIEW_SHARE)
        progress.bar.update_absolute(round(fraction * _TICKS), _TICKS, picture)
        if note:
            self.show_text(note)

    def show_text(self, text: str) -> None:
        """A line of text on the node, for the client that queued it."""
        server = PromptServer.instance
        server.send_progress_text(text, self._execution.node, server.client_id)

    def show_result(self, outputs: Sequence[Any]) -> None:
        """The last preview stays on the node, so replace it with the finished picture, where that is output first."""
        if self._progress.next_preview and outputs and isinstance(outputs[0], Tensor):
            self._progress.bar.update_absolute(_TICKS, _TICKS, _as_preview(sockets.pictures(outputs[0])[-1]))
        if self.stopping():
            self.show_text("Stopped early. The next run does all the work again.")


def _as_preview(picture: Tensor) -> tuple[str, Any, int]:
    image = to_image(shrink(picture, _PREVIEW_SIDE))
    # An RGBA image in a JPEG preview would kill the server.
    return "JPEG", on_white(image) if image.mode == "RGBA" else image, _PREVIEW_SIDE
