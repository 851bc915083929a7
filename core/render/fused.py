"""Chooses between the torch definition and its fused twins."""

import functools
import importlib.util
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

import torch

_CPU = torch.device("cpu")
_OLDEST_FOR_TRITON = (7, 0)  # the gradients' atomic sums don't compile for a GTX 10-series card

_log = logging.getLogger("atelier")
_allowed: ContextVar[bool] = ContextVar("fused kernels allowed", default=True)


def kernels(device: torch.device) -> ModuleType | None:
    """The fused kernels for a device, or None where plain torch serves."""
    if not _allowed.get():
        return None
    if device.type == "cpu":
        return _numba()
    return _triton(device) if device.type == "cuda" else None


def drawing_device(device: torch.device) -> torch.device:
    """Where a job on this device draws its marks.

    The definition moves gigabytes for each picture. So a GPU with no kernels of its own leaves drawing to the CPU's.
    """
    return device if kernels(device) or not kernels(_CPU) else _CPU


@contextmanager
def plain_torch() -> Iterator[None]:
    """Render with the definition, whatever kernels are installed."""
    token = _allowed.set(False)
    try:
        yield
    finally:
        _allowed.reset(token)


@functools.cache
def _numba() -> ModuleType | None:
    try:
        from .cpu import kernels
    except ImportError as error:
        _log.warning("Atelier renders many times slower without Numba (%s). To get it: pip install numba", error)
        return None
    return kernels


@functools.cache
def _triton(device: torch.device) -> ModuleType | None:
    """The `triton` module, whichever package brought it: `triton-windows` and ROCm's builds have the same name."""
    if not torch.version.hip and torch.cuda.get_device_capability(device) < _OLDEST_FOR_TRITON:
        _log.info("Atelier draws its marks on the CPU, because Triton does not support this card.")
        return None
    if importlib.util.find_spec("triton") is None:
        package = "triton-windows" if sys.platform == "win32" else "triton"
        _log.info("Atelier draws its marks on the CPU. It would be faster with the %s that fits your torch.", package)
        return None
    try:
        from .gpu import kernels

        kernels.probe(device)
    except Exception as error:  # Triton has no C compiler, or doesn't know this card.
        _log.warning("Atelier draws its marks on the CPU, because Triton is installed but failed: %s", error)
        return None
    return kernels
