"""Files that the browser sends. Each is read as its node would read it, and kept only if that works."""

import base64
import tempfile
from collections.abc import Callable
from pathlib import Path

from .. import core
from ..core.collage.editor.edits import store_snapshot
from ..core.files.artwork_file import SUFFIX
from ..core.files.images import list_images
from ..core.files.writing import save_new
from . import folders

_DROPPED = "atelier-patches"


def add_patches(data: bytes, folder: str, name: str) -> str:
    """Gives the folder as PatchLibrary lists it."""
    path = folders.new_input(_DROPPED, folder, name)
    _try_reading(data, name, _read_patches)
    save_new(data, path)
    return f"{_DROPPED}/{folder}"


def add_artwork(data: bytes, name: str) -> str:
    """Gives the file as LoadArtwork lists it."""
    path = folders.new_input(name)
    if path.suffix.lower() != SUFFIX:
        raise core.AtelierError(f"{name} is not an artwork: LoadArtwork opens the {SUFFIX} files of SaveArtwork.")
    _try_reading(data, name, core.load_artwork)
    return save_new(data, path).name


def add_snapshot(text: bytes) -> str:
    """From an exported workflow, in base64. Its name comes from its content, so it can replace no other."""
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        raise core.AtelierError("The collage in this workflow file is damaged.") from None
    _try_reading(data, f"collage{SUFFIX}", core.load_artwork)
    return store_snapshot(data, folders.snapshots())


def _read_patches(path: Path) -> None:
    try:
        list_images(path.parent, also=".npy")
    except core.AtelierError:
        raise core.AtelierError(f"{path.name} is not a picture.") from None
    core.Library.from_folder(path.parent)


def _try_reading(data: bytes, name: str, read: Callable[[Path], object]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        read(Path(folder, name))
