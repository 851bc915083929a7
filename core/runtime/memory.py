"""What to do when memory runs out."""

import re
from collections.abc import Callable

import torch

from .errors import AtelierError

# Only CUDA's allocator raises an error of its own type. These are the words of the others, and of cuBLAS.
_EXHAUSTED = re.compile(
    r"out of memory|allocate memory|not enough memory|bad_alloc|ALLOC_FAILED|could not \w+ a primitive$"
)


class OutOfMemory(AtelierError, MemoryError):
    def __init__(self) -> None:
        super().__init__("The job ran out of memory: free some, ask for a smaller picture, or use another device.")


class OutOfDeviceMemory(OutOfMemory, torch.OutOfMemoryError):
    """Also torch's own error, on which ComfyUI unloads its models so that the next run has room."""


def ran_out(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and bool(_EXHAUSTED.search(str(error)))


def within_memory[T](work: Callable[[], T]) -> T:
    """Call `work`. If memory runs out, free all that it held and raise `OutOfMemory`."""
    return in_smaller_pieces(lambda _: work(), 1)


def in_smaller_pieces[T](work: Callable[[int], T], size: int, least: int = 1) -> T:
    """Call `work(size)`, halving the size each time that memory runs out."""
    while True:
        try:
            return work(size)
        except (RuntimeError, MemoryError) as error:
            if not ran_out(error):
                raise
            on_device = isinstance(error, torch.OutOfMemoryError) or bool(re.match("CUDA|HIP|MPS", str(error)))
        # Outside the handler, whose traceback keeps the tensors alive.
        if size <= least:
            raise OutOfDeviceMemory if on_device else OutOfMemory
        size = max(size // 2, least)
