"""Writing files so that a crash, a cancel or a full disk never leaves half of one."""

import itertools
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..runtime.errors import AtelierError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes take the name `path` only once they are all on the disk."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("x+b") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise AtelierError(f"Can't write {path}: {error.strerror or error}.") from None


def unused(path: Path) -> Path:
    """`path`, or the first of `name-2`, `name-3` and so on that no file has."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not name.exists())


def save_new(data: bytes, path: Path) -> Path:
    """Write under `path`, or a numbered name if another file has that one. Returns the name used."""
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return path
    with replacing(path := unused(path)) as stream:
        stream.write(data)
    return path


def check_writable(path: Path) -> None:
    """Fail now, instead of when the work is done."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise AtelierError(f"Can't write {path}: it is a folder, or {folder} is not one that can be written to.")
