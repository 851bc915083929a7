"""Reads arnheim's patch sets: `.npy` files that hold a pickled list of RGBA arrays.

The pickle is never loaded. Its opcodes are only read, as data, for each array's shape and bytes.
"""

import io
import math
import pickletools
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from ...runtime import limits
from ...runtime.errors import AtelierError

_MOST_OPCODES = 100 * limits.CUTOUTS
_BYTES = {"BINBYTES", "SHORT_BINBYTES", "BINBYTES8"}
_BOOKKEEPING = {"BINPUT", "LONG_BINPUT", "MEMOIZE", "FRAME"}


def read_patch_set(path: Path) -> list[Image.Image]:
    try:
        limits.at_most(path.stat().st_size, limits.FILE_BYTES, f"bytes in {path.name}")
        arrays = list(_arrays(io.BytesIO(path.read_bytes())))
    except (OSError, ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError):
        arrays = []
    if not arrays:
        raise AtelierError(f"{path.name} is damaged, or is not a set of 8-bit RGBA patches.")
    return [Image.fromarray(np.ascontiguousarray(array)) for array in arrays]


def _arrays(stream: IO[bytes]) -> Iterator[np.ndarray]:
    major, _ = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = read_header(stream)
    if not shape or not 0 < shape[0] <= limits.CUTOUTS:
        raise ValueError
    if dtype.hasobject:
        arrays = list(_pickled(stream))
        if len(arrays) != math.prod(shape):
            raise ValueError
        yield from arrays
    else:  # patches of one size are saved without a pickle
        yield from _rgba(stream.read(), shape, fortran, dimensions=4)


def _pickled(stream: IO[bytes]) -> Iterator[np.ndarray]:
    """An array's state is pickled as: three integers, TUPLE3, its type, a flag for Fortran order, bytes."""
    numbers: list[int] = []
    shape: tuple[int, ...] = ()
    previous = ""
    for count, (opcode, argument, _) in enumerate(pickletools.genops(stream)):
        if count > _MOST_OPCODES:
            raise ValueError
        if opcode.name in _BOOKKEEPING:
            continue
        if opcode.name == "TUPLE3" and len(numbers) >= 3:
            shape = tuple(numbers[-3:])
        elif opcode.name in _BYTES and previous in ("NEWTRUE", "NEWFALSE") and isinstance(argument, bytes):
            yield _rgba(argument, shape, previous == "NEWTRUE", dimensions=3)
        numbers = [*numbers[-2:], argument] if opcode.name.startswith("BININT") and isinstance(argument, int) else []
        previous = opcode.name


def _rgba(data: bytes, shape: tuple[int, ...], fortran: bool, dimensions: int) -> np.ndarray:
    if len(shape) != dimensions or shape[-1] != 4 or min(shape) < 1:
        raise ValueError
    return np.frombuffer(data, np.uint8).reshape(shape, order="F" if fortran else "C")
