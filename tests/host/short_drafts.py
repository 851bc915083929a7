"""A ComfyUI plug-in that cuts an imagination's draft to a few steps, which no input of the node can."""

import sys

from server import PromptServer

NODE_CLASS_MAPPINGS = {}


def shorten(prompt):
    (imagination,) = (
        module for name, module in list(sys.modules.items()) if name.endswith(".core.imagination.pyramid")
    )
    imagination.STEPS["draft"] = {128: 4}
    return prompt


PromptServer.instance.add_on_prompt_handler(shorten)
