"""A ComfyUI plug-in that logs how long the host spends executing each node."""

import logging
import time
from typing import Any

import execution

NODE_CLASS_MAPPINGS: dict[str, Any] = {}
_execute = execution.execute


async def _timed(server: Any, prompt: Any, caches: Any, node: str, *rest: Any) -> Any:
    began = time.perf_counter()
    result = await _execute(server, prompt, caches, node, *rest)
    logging.info("stopwatch %s %f", node, time.perf_counter() - began)
    return result


execution.execute = _timed
