"""The folders that nodes may touch.

A workflow only ever picks a name from one of these listings, so it can't reach any other path.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import folder_paths

from ..core import AtelierError
from ..core.files.artwork_file import SUFFIX

MODELS, ARTISTS, PATCHES = "atelier_models", "atelier_artists", "atelier_patches"
_SNAPSHOTS = "atelier-snapshots"


def register() -> None:
    for key in (MODELS, ARTISTS):
        folder_paths.add_model_folder_path(key, str(Path(folder_paths.models_dir, key)))


def paths(key: str) -> list[Path]:
    return [Path(each) for each in folder_paths.folder_names_and_paths.get(key, ([],))[0]]


def snapshots() -> Path:
    return Path(folder_paths.get_input_directory(), _SNAPSHOTS)


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each visible folder under a root, with its files. A link to a folder is listed, but not entered."""
    for folder, children, files in os.walk(root):
        children[:] = sorted(name for name in children if not name.startswith(".") and name != _SNAPSHOTS)
        yield Path(folder), sorted(files)
        yield from ((Path(folder, name), []) for name in children if Path(folder, name).is_symlink())


def picture_folders() -> dict[str, Path]:
    """Subfolders of the input folder, and the folders configured as `atelier_patches` with theirs."""
    root = Path(folder_paths.get_input_directory())
    found = {folder.relative_to(root).as_posix(): folder for folder, _ in _walk(root) if folder != root}
    for configured in paths(PATCHES):
        for folder, _ in _walk(configured):
            name = f"[{PATCHES}] {folder.relative_to(configured.parent).as_posix()}"
            while name in found:
                name += "'"
            found[name] = folder
    return found


def _files(root: Path, suffix: str, label: str = "") -> dict[str, Path]:
    files = (folder / name for folder, names in _walk(root) for name in names if name.lower().endswith(suffix))
    return {file.relative_to(root).as_posix() + label: file for file in files}


def artist_files() -> dict[str, Path]:
    return {name: file for root in reversed(paths(ARTISTS)) for name, file in _files(root, ".safetensors").items()}


def artwork_files() -> dict[str, Path]:
    saved = _files(Path(folder_paths.get_output_directory()), SUFFIX, " [output]")
    return _files(Path(folder_paths.get_input_directory()), SUFFIX) | saved


def pick(listing: dict[str, Path], name: str, what: str) -> Path:
    if name not in listing:
        raise AtelierError(f"There is no {what} {name[:100]!r} among those that this ComfyUI lists.")
    return listing[name]


def fingerprint(path: Path | None) -> str:
    """Changes when a file does, or any file in a folder."""
    files = [] if path is None else sorted(path.iterdir()) if path.is_dir() else [path]
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()


def _plain_name(name: str) -> bool:
    return bool(re.fullmatch(r'[^\x00-\x1f<>:"/\\|?*.][^\x00-\x1f<>:"/\\|?*]{0,200}', name))


def new_artist(name: str) -> Path:
    name = name.strip().removesuffix(".safetensors")
    if not _plain_name(name):
        raise AtelierError(f"{name[:60]!r} can't be an artist's name: use a plain file name, with no folders.")
    return artist_files().get(f"{name}.safetensors") or paths(ARTISTS)[0] / f"{name}.safetensors"


def new_input(*parts: str) -> Path:
    for part in parts:
        if not _plain_name(part):
            raise AtelierError(f"{part[:60]!r} can't be used as a file's name: rename it.")
    return Path(folder_paths.get_input_directory(), *parts)


def new_output(prefix: str, suffix: str, size: tuple[int, int]) -> Path:
    """The next name in the output folder, filled in and numbered as Save Image does it."""
    parts = re.split(r"[/\\]", prefix.strip())
    if not all(map(_plain_name, parts)):
        raise AtelierError(f"{prefix[:60]!r} can't be a file's name: use plain names inside the output folder.")
    root, (height, width) = folder_paths.get_output_directory(), size
    folder, name, number, _, _ = folder_paths.get_save_image_path("/".join(parts), root, width, height)
    return Path(folder, f"{name}_{number:05}_{suffix}")
