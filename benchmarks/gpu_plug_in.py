"""A ComfyUI plug-in for the GPU's benchmark: a clip to paint, and random weights where they are asked for."""

import os
import sys
from typing import Any

from measuring import pan
from server import PromptServer
from stand_ins import stand_in
from torch import Tensor


class Pan:
    RETURN_TYPES, FUNCTION, CATEGORY = ("IMAGE",), "film", "benchmarks"

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {"required": {"frames": ("INT", {})}}

    def film(self, frames: int) -> tuple[Tensor]:
        return (pan(frames).movedim(1, -1).contiguous(),)


def _use_random_weights(prompt: Any) -> Any:
    """The host names the pack's modules by their folder, and may load it after this plug-in."""
    (host,) = (each.HostDevice for name, each in list(sys.modules.items()) if name.endswith(".nodes.devices"))
    if "real_model" not in vars(host):
        host.real_model = host.model
        host.model = lambda studio, key, _: studio.real_model(key, lambda: stand_in(key, studio.dtype))
    return prompt


NODE_CLASS_MAPPINGS = {"Pan": Pan}
if os.environ["ATELIER_WEIGHTS"] == "random":
    PromptServer.instance.add_on_prompt_handler(_use_random_weights)
