"""Chooses between the torch definition and its fused twins."""

import functools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

import torch

_allowed: ContextVar[bool] = ContextVar("fused kernels allowed", default=True)


def kernels(device: torch.device) -> ModuleType | None:
    """The fused kernels for a device, or None where plain torch serves."""
    if not _allowed.get():
        return None
    if device.type == "cpu":
        return _numba()
    return _triton(device) if device.type == "cuda" else None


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
    except ImportError:
        logging.getLogger("atelier").warning(
            "Atelier renders many times faster on a CPU with Numba. To get it: pip install numba"
        )
        return None
    return kernels


@functools.cache
def _triton(device: torch.device) -> ModuleType | None:
    try:
        from .gpu import kernels

        kernels.probe(device)
    except Exception as error:  # Triton is absent, has no C compiler, or doesn't know this card.
        logging.getLogger("atelier").info("Atelier renders without Triton here: %s", error)
        return None
    return kernels
