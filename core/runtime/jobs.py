"""What every entry point shares."""

import functools
from collections.abc import Callable

import torch

from .errors import AtelierError
from .memory import within_memory


def job[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Mark an entry point. It takes gradients even when called under `inference_mode`, as nodes are.

    What the machine refuses it, memory or a file, comes out as an `AtelierError`.
    """

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            with torch.inference_mode(False), torch.enable_grad():
                return within_memory(lambda: function(*args, **kwargs))
        except OSError as error:
            if error.filename is None:
                raise
            raise AtelierError(f"Can't use {error.filename}: {error.strerror}.") from None

    return run
