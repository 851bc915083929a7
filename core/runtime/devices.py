"""Choosing a device and a precision, and keeping constants there."""

import functools
import re
from typing import Any

import torch
from torch import Tensor

from .errors import AtelierError
from .jobs import job

_AMD_WITHOUT_BF16 = "gfx(8|90[^a]|10)"  # RDNA2 and older
_FIRST_NVIDIA_WITH_BF16 = 8  # the RTX 30 series
_OLDER_NVIDIA_WITH_TENSOR_CORES = r"RTX|V100|TITAN V|\bT4\b"  # on the others, fp16 is slow or gives wrong results


def pick_device(name: torch.device | str | None = None) -> torch.device:
    """The named device, or the best one present."""
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise AtelierError(f"There is no device {str(name)!r} here: try cpu, cuda or mps.") from None


def fastest_dtype(device: torch.device) -> torch.dtype:
    """The fastest type that networks run soundly in."""
    if device.type == "cpu":
        return torch.bfloat16 if _cpu_has_bf16() else torch.float32
    if device.type != "cuda":
        return torch.float16 if device.type == "mps" else torch.float32
    card = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        return torch.float16 if re.match(_AMD_WITHOUT_BF16, card.gcnArchName) else torch.bfloat16
    if card.major >= _FIRST_NVIDIA_WITH_BF16:
        return torch.bfloat16
    return torch.float16 if re.search(_OLDER_NVIDIA_WITH_TENSOR_CORES, card.name) else torch.float32


def _cpu_has_bf16() -> bool:
    if torch.backends.cpu.get_cpu_capability() != "AVX512":  # which ATEN_CPU_CAPABILITY can lower
        return False
    if hasattr(torch.cpu, "get_capabilities"):
        return torch.cpu.get_capabilities()["avx512_bf16"]
    return torch.cpu._is_avx512_bf16_supported()  # older versions of torch have no public way to ask


@functools.lru_cache(maxsize=1024)
@job
def constant(values: Any, device: torch.device) -> Tensor:
    """Nested tuples as an fp32 tensor, copied to the device once: a captured step can't copy."""
    return torch.tensor(values, dtype=torch.float32, device=device)
