"""How the CPU kernels are compiled, and the few helpers that they share.

A kernel keeps one tile in a flat scratch array, `AREA` floats a plane, and loops over pixels innermost.
Constant offsets into one array are what lets LLVM vectorise those loops.
"""

import functools
import hashlib
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch

from ..tiles import TILE

f32, index = np.float32, np.uint64  # unsigned indices skip Python's wrap-around test
ZERO, HALF, ONE, TWO, THREE = f32(0), f32(0.5), f32(1), f32(2), f32(3)

# Numba's cache records the module's name, which in ComfyUI is the pack's path, and notices changes to
# a kernel's own file alone. Keying on the name, the kernels and their constants covers both.
_HERE = Path(__file__).parent
_SOURCES = [*sorted(_HERE.glob("*.py")), *(_HERE.parent / f"{name}.py" for name in ("brush", "compositors", "tiles"))]
_KEY = hashlib.sha256(__name__.encode() + b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]
_FAST = {"nsz", "arcp", "contract", "afn", "reassoc", "nnan", "ninf"}
_INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # which would take as long to compile as the code
# Numba's fallback thread pool aborts the process if two threads enter it, as the editor's requests could.
_one_at_a_time = threading.Lock()


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    function.__qualname__ += f"_{_KEY}"
    kernel = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # where no folder can be written to, each process compiles for itself
        kernel.enable_caching()
    return kernel


def part(function: Callable[..., Any]) -> Any:
    """A piece of a kernel."""
    return numba.njit(function, error_model="numpy", fastmath=_FAST, forceinline=True, _nrt=False, **_INNER)


class Kernel:
    """Wraps `function(given, worker, workers)`, which does one worker's share. A call runs it on torch's threads.

    It is compiled alone and called through a pointer. Inside a parallel loop, LLVM would optimise it three times over.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        function.__qualname__ += f"_{_KEY}"
        self._function, self._made = function, dict[Hashable, Callable[..., None]]()

    def __call__(self, *given: Any) -> None:
        """The arguments are NumPy's contiguous arrays and scalars."""
        with _one_at_a_time:
            threads, kinds = torch.get_num_threads(), tuple((each.dtype, each.ndim) for each in given)
            if kinds not in self._made:
                self._made[kinds] = self._compiled(numba.typeof(given))
            numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
            self._made[kinds](given, threads)
            if torch.get_num_threads() != threads:  # starting Numba's pool changes it
                torch.set_num_threads(threads)

    def _compiled(self, given: Any) -> Callable[..., None]:
        signature = numba.void(given, numba.intp, numba.intp)
        build = functools.partial(numba.cfunc, signature, error_model="numpy", fastmath=_FAST)
        try:
            share = build(cache=True)(self._function)
        except RuntimeError:  # no folder can be written to
            share = build()(self._function)
        return functools.partial(_spread.compile((numba.types.FunctionType(signature), given, numba.intp)), share)


@functools.partial(compiled, parallel=True)
def _spread(share: Any, given: Any, workers: int) -> None:
    for worker in numba.prange(workers):
        share(given, np.intp(worker), workers)


@part
def clamp(x: Any, low: Any, high: Any) -> Any:
    return min(max(x, low), high)


@part
def locate(tile: int, height: int, width: int) -> tuple[int, int, int, int, int]:
    """A tile's picture, its top and left in px, and how many of its rows and columns are in the picture."""
    rows, columns = (height + TILE - 1) // TILE, (width + TILE - 1) // TILE
    top, left = tile // columns % rows * TILE, tile % columns * TILE
    return tile // (rows * columns), top, left, min(TILE, height - top), min(TILE, width - left)


@part
def load(scratch: Any, plane: Any, pictures: Any, channel: int, where: Any) -> None:
    """Copy a tile of one channel into a plane."""
    picture, top, left, rows, columns = where
    for row in range(rows):
        for column in range(columns):
            value = pictures[picture, channel, index(top + row), index(left + column)]
            scratch[plane + index(row * TILE + column)] = value


@part
def store(scratch: Any, plane: Any, pictures: Any, channel: int, where: Any) -> None:
    picture, top, left, rows, columns = where
    for row in range(rows):
        for column in range(columns):
            value = scratch[plane + index(row * TILE + column)]
            pictures[picture, channel, index(top + row), index(left + column)] = value


@part
def fill(scratch: Any, plane: Any, value: Any) -> None:
    for i in range(index(TILE * TILE)):
        scratch[plane + i] = value


@part
def pixel(i: Any) -> tuple[Any, Any]:
    """The centre of a tile's i-th pixel."""
    return f32(np.int32(i) & np.int32(TILE - 1)) + HALF, f32(np.int32(i) // np.int32(TILE)) + HALF


@compiled
def sum_by_mark(of_pairs: Any, marks: Any, total: Any) -> None:
    """Each pair has a gradient of its own, so threads never race and results repeat exactly."""
    for pair in range(len(of_pairs)):
        for column in range(of_pairs.shape[1]):
            total[marks[pair], column] += of_pairs[pair, column]
