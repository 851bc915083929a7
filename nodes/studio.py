"""ComfyUI as a studio: its progress bar, its Cancel button and its memory management."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

import comfy.model_management as memory
from comfy.model_patcher import ModelPatcher
from comfy.utils import ProgressBar
from server import PromptServer

from ..core.pictures import shrink, to_image
from ..core.studio import Module, Preview, Shelf, Studio
from . import folders

_TICKS = 1000
_PREVIEW_SIDE = 512
_PREVIEW_SECONDS = 0.4  # at least this long between previews,
_PREVIEW_SHARE = 0.04  # and long enough that they take this share of the time at most

_patchers = Shelf(3)


@dataclass(eq=False)
class _Run:
    """One execution of a node, shared by all parts of its studio."""

    node: str
    bar: Any
    next_preview: float = 0.0
    stop: bool = False
    patchers: list[Any] = field(default_factory=list)


_running: WeakSet[_Run] = WeakSet()


def stop_and_keep(node: str) -> None:
    """End a node's run early, if it is running. In a subgraph its id is the last part of a path."""
    for run in list(_running):
        run.stop |= run.node.rpartition(":")[2] == node


class HostStudio(Studio):
    def __init__(self, node: str) -> None:
        super().__init__(memory.get_torch_device(), folders.paths(folders.MODELS))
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

    def model(self, key: Hashable, build: Callable[[], Module]) -> Module:
        patcher = _patchers.get(
            (key, self.device), lambda: ModelPatcher(build(), self.device, memory.unet_offload_device())
        )
        if patcher not in self._run.patchers:
            self._run.patchers.append(patcher)
            self.make_room(0)
        return patcher.model

    def make_room(self, size: int) -> None:
        if not self._run.patchers:
            memory.free_memory(size, self.device)
            return
        memory.load_models_gpu(self._run.patchers, memory_required=size, force_full_load=True)

    def free_memory(self) -> int:
        return min(memory.get_free_memory(self.device), super().free_memory())
