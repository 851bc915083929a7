"""Writing files so that a crash, a cancel or a full disk never leaves half of one."""

import filecmp
import itertools
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..runtime.errors import AtelierError

Contents = bytes | Callable[[IO[bytes]], object]  # the bytes, or what writes them to a stream


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes take the name `path` only once they are all on the disk."""
    with _partial_beside(path) as partial:
        with _synced(partial) as stream:
            yield stream
        partial.replace(path)


def save_new(contents: Contents, path: Path) -> Path:
    """Write under `path`, or a numbered name if another file has that one. Returns the name used.

    A file that already holds the same bytes is not written twice.
    """
    with _partial_beside(path) as partial:
        with _synced(partial) as stream:
            _write(contents, stream)
        name = next(name for name in _numbered(path) if _claim(name) or _same(name, partial))
        partial.replace(name)
    return name


def save(contents: Contents, path: Path, *, replace: bool) -> Path:
    """Write as `replacing` does, or as `save_new` does. Returns the name used."""
    if not replace:
        return save_new(contents, path)
    with replacing(path) as stream:
        _write(contents, stream)
    return path


def unused(path: Path) -> Path:
    """`path`, or the first numbered name that no file has now. Only `save_new` makes sure of keeping it."""
    return next(name for name in _numbered(path) if not name.exists())


def check_writable(path: Path) -> None:
    """Fail now, instead of when the work is done."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise AtelierError(f"Can't write {path}: it is a folder, or {folder} is not one that can be written to.")


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def _claim(name: Path) -> bool:
    """Take a name if it is free. Of several processes that try at once, the system lets only one succeed."""
    with suppress(FileExistsError):
        name.touch(exist_ok=False)
        return True
    return False


def _same(name: Path, partial: Path) -> bool:
    return name.is_file() and filecmp.cmp(name, partial, shallow=False)


def _write(contents: Contents, stream: IO[bytes]) -> None:
    if isinstance(contents, bytes):
        stream.write(contents)
    else:
        contents(stream)


@contextmanager
def _partial_beside(path: Path) -> Iterator[Path]:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise AtelierError(f"Can't write {path}: {error.strerror or error}.") from None


@contextmanager
def _synced(path: Path) -> Iterator[IO[bytes]]:
    with path.open("x+b") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
