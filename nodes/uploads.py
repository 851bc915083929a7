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


def add_patches(data: bytes, folder: str, name: str) -> str:
    """Gives the folder as PatchLibrary lists it."""
    return _add_to_folder(data, "atelier-patches", folder, name, _read_patches)


def add_photograph(data: bytes, folder: str, name: str) -> str:
    """Gives the folder as TrainArtist lists it."""
    return _add_to_folder(data, "atelier-photographs", folder, name, _read_photograph)


def _add_to_folder(data: bytes, root: str, folder: str, name: str, read: Callable[[Path], object]) -> str:
    path = folders.new_input(root, folder, name)
    _try_reading(data, name, read)
    save_new(data, path)
    return f"{root}/{folder}"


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
    _check_listed(path, also=".npy")
    core.Library.from_folder(path.parent)


def _read_photograph(path: Path) -> None:
    _check_listed(path)
    core.Photographs.from_folder(path.parent)


def _check_listed(path: Path, **options: str) -> None:
    try:
        list_images(path.parent, **options)
    except core.AtelierError:
        raise core.AtelierError(f"{path.name} is not a picture.") from None


def _try_reading(data: bytes, name: str, read: Callable[[Path], object]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        read(Path(folder, name))
