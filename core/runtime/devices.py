"""Choosing a device and a precision, and keeping constants there."""

import functools
from typing import Any

import torch
from torch import Tensor

from .errors import AtelierError
from .jobs import job


def pick_device(name: torch.device | str | None = None) -> torch.device:
    """The named device, or the best one present."""
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise AtelierError(f"There is no device {str(name)!r} here: try cpu, cuda or mps.") from None


@functools.cache
def half_precision(device: torch.device) -> torch.dtype:
    """The fastest type for networks. Marks and their gradients always stay fp32."""
    if device.type == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
        return torch.bfloat16
    return torch.float16 if device.type in ("cuda", "mps") else torch.float32


@functools.lru_cache(maxsize=1024)
@job
def constant(values: Any, device: torch.device) -> Tensor:
    """Nested tuples as an fp32 tensor, copied to the device once: a captured step can't copy."""
    return torch.tensor(values, dtype=torch.float32, device=device)
