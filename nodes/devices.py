"""ComfyUI's device and its memory management."""

from collections.abc import Callable, Hashable
from typing import Any

import comfy.model_management as memory
from comfy.model_patcher import ModelPatcher

from ..core.runtime.cache import LruCache
from ..core.runtime.studio import Module, Studio
from . import folders

_patchers = LruCache(3)


class HostDevice(Studio):
    def __init__(self) -> None:
        super().__init__(memory.get_torch_device(), folders.paths(folders.MODELS))
        self._patchers: list[Any] = []  # of this job's models; all parts of the studio share the list

    def model(self, key: Hashable, build: Callable[[], Module]) -> Module:
        patcher = _patchers.get(
            (key, self.device), lambda: ModelPatcher(build(), self.device, memory.unet_offload_device())
        )
        if patcher not in self._patchers:
            self._patchers.append(patcher)
            self.make_room(0)
        return patcher.model

    def make_room(self, size: int) -> None:
        if not self._patchers:
            memory.free_memory(size, self.device)
            return
        memory.load_models_gpu(self._patchers, memory_required=size, force_full_load=True)

    def free_memory(self) -> int:
        return min(memory.get_free_memory(self.device), super().free_memory())
