"""What optimisers made of edited collages. A graph has no way back to its editor, so results wait in files."""

import re
from pathlib import Path

from ...artwork import Artwork
from ...files.artwork_file import artwork_bytes
from ...files.writing import replacing
from ...runtime.errors import AtelierError
from .edits import Edits, digest, store_snapshot

_SUFFIX = ".result"
_KEPT_BYTES = 2**29  # of older results; each holds its whole library


def keep_result(artwork: Artwork, edits: Edits, folder: Path) -> str:
    """Store a result, and give the name by which to take it."""
    data = artwork_bytes(artwork)
    path = folder / f"{_digest_of(edits)}-{digest(data)}{_SUFFIX}"
    room = _KEPT_BYTES
    for older in _newest_first(folder, "*"):
        if (room := room - older.stat().st_size) < 0:
            older.unlink()
    with replacing(path) as stream:
        stream.write(data)
    return path.name


def take_result(name: str | None, edits: Edits, folder: Path) -> str:
    """Make a snapshot of a result, and give the snapshot's name.

    A browser that was closed during the run has no name to give, and gets the newest result of exactly its edits.
    """
    if name is not None and not re.fullmatch(rf"[0-9a-f-]+\{_SUFFIX}", name):
        raise AtelierError(f"{name[:60]!r} is not a result's name.")
    found = _newest_first(folder, name.removesuffix(_SUFFIX) if name else f"{_digest_of(edits)}-*")
    if not found:
        raise AtelierError("There is no result yet: connect this editor to an optimiser's resume, and run.")
    return store_snapshot(found[0].read_bytes(), folder)


def _digest_of(edits: Edits) -> str:
    return digest(edits.model_dump_json().encode())


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern + _SUFFIX), key=lambda path: -path.stat().st_mtime_ns)
