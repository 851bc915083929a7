"""Tells the host about saved files, so that each is in a job's outputs and in the assets, with a picture."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io, ui
from PIL import Image

from ..core.export.formats import Exported
from ..core.files.images import png_bytes
from ..core.files.writing import save_new

_BROWSERS_SHOW = (".png", ".jpg", ".webp", ".avif", ".bmp", ".gif")  # an SVG of many marks would stall the page
_SHOWN_BYTES = 2**24  # and so would a larger file, which is also slow to come from another machine
_PICTURES = (*_BROWSERS_SHOW, ".svg", ".tif")  # to the host


class SavedFiles:
    """Gathers a node's `ui`.

    The host draws `images` on the node, and takes the first that is an output as the job's picture. Its assets list
    all of `images`, but only those of `files` that it takes for pictures.
    """

    def __init__(self, animated: bool) -> None:
        self.ui: dict[str, list[Any]] = {"images": [], "files": [], "text": [], "notes": [], "animated": [animated]}

    def add(self, exported: Exported, preview: Callable[[], Image.Image]) -> None:
        main = exported.files[0]
        if not any(map(_can_be_shown, exported.files)):
            # A temporary preview would lose its place as the job's picture to a PSD or an artwork.
            where = io.FolderType.temp if main.suffix in _PICTURES else io.FolderType.output
            folder = main.parent if where == io.FolderType.output else Path(folder_paths.get_temp_directory())
            self.ui["images"].append(_entry(save_new(png_bytes(preview()), folder / f"{main.stem}.preview.png"), where))
        for path in exported.files:
            listed_only = path.suffix in _PICTURES and not _can_be_shown(path)
            self.ui["files" if listed_only else "images"].append(_entry(path, io.FolderType.output))
            self.ui["text"].append(path.relative_to(folder_paths.get_output_directory()).as_posix())
        if exported.note:
            self.ui["notes"].append(exported.note)


def _can_be_shown(path: Path) -> bool:
    return path.suffix in _BROWSERS_SHOW and path.stat().st_size <= _SHOWN_BYTES


def _entry(path: Path, where: Any) -> Any:
    name = path.relative_to(folder_paths.get_directory_by_type(where.value))
    return ui.SavedResult(name.name, "/".join(name.parts[:-1]), where)
