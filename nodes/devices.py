"""ComfyUI's device, its choice of precision, and its memory management."""

from collections.abc import Callable, Hashable
from typing import Any

import comfy.model_management as memory
import torch
from comfy.cli_args import args
from comfy.model_patcher import ModelPatcher

from ..core.runtime.cache import LruCache
from ..core.runtime.studio import Studio
from . import folders

_MODELS_KEPT = 4

_patchers = LruCache(_MODELS_KEPT)


class HostDevice(Studio):
    def __init__(self) -> None:
        super().__init__(memory.get_torch_device(), folders.paths(folders.MODELS))
        self.dtype = _precision(self.device, self.dtype)
        self._patchers: list[Any] = []  # of this job's models; all parts of the studio share the list

    def model[Module: torch.nn.Module](self, key: Hashable, build: Callable[[], Module]) -> Module:
        patcher = _patchers.get(
            (key, self.device, self.dtype), lambda: ModelPatcher(build(), self.device, memory.unet_offload_device())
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
        for patcher in self._patchers:
            # Under --novram the host loads nothing, since its own layers fetch their weights as they run. Ours don't.
            if patcher.loaded_size() < patcher.model_size():
                patcher.partially_load(self.device, 2 * patcher.model_size())

    def free_memory(self) -> int:
        return min(memory.get_free_memory(self.device), super().free_memory())


def _precision(device: torch.device, fastest: torch.dtype) -> torch.dtype:
    """The host knows which cards lack bf16 or have a broken fp16, and what the user has forced."""
    if args.force_fp32:
        return torch.float32
    if device.type == "cpu":  # where the host never uses bf16, even if the processor has instructions for it
        return fastest
    allowed = {torch.bfloat16: memory.should_use_bf16(device), torch.float16: memory.should_use_fp16(device)}
    preferred = torch.float16 if args.force_fp16 else fastest
    return next((dtype for dtype in (preferred, *allowed) if allowed.get(dtype)), torch.float32)
