"""Tells the host about saved files, so that each is in a job's outputs and in the assets, with a picture."""

import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import folder_paths
from aiohttp import web
from comfy_api.latest import io, ui
from PIL import Image

from ..core.export.formats import Exported
from ..core.files.images import png_bytes
from ..core.files.writing import save_new

_BROWSERS_SHOW = (".png", ".jpg", ".webp", ".avif", ".bmp", ".gif", ".svg")
_SHOWN_BYTES = 2**24  # a larger file would stall the page, and take long to come from another machine

_thumbnails: dict[tuple[str, str], Path] = {}  # by subfolder and name; like the host's history, until a restart


class SavedFiles:
    """Gathers a node's `ui`. The host draws what is in `images` on the node, and only lists what is in `files`."""

    def __init__(self, animated: bool) -> None:
        self.ui: dict[str, list[Any]] = {"images": [], "files": [], "text": [], "notes": [], "animated": [animated]}

    def add(self, exported: Exported, preview: Callable[[], Image.Image]) -> None:
        shown = len(self.ui["images"])
        for path in exported.files:
            name = path.relative_to(folder_paths.get_output_directory())
            entry = ui.SavedResult(name.name, "/".join(name.parts[:-1]), io.FolderType.output)
            if path.suffix not in _BROWSERS_SHOW:
                _thumbnails[entry.subfolder, entry.filename] = _temporary(preview())
            self.ui["files" if _slow_to_show(path) else "images"].append(entry)
            self.ui["text"].append(name.as_posix())
        if len(self.ui["images"]) == shown:
            self.ui["images"].append(ui.SavedResult(_temporary(preview()).name, "", io.FolderType.temp))
        if exported.note:
            self.ui["notes"].append(exported.note)


def _slow_to_show(path: Path) -> bool:
    return path.suffix == ".svg" or (path.suffix in _BROWSERS_SHOW and path.stat().st_size > _SHOWN_BYTES)


def _temporary(image: Image.Image) -> Path:
    return save_new(png_bytes(image), Path(folder_paths.get_temp_directory(), f"preview-{uuid.uuid4().hex[:8]}.png"))


@web.middleware
async def serve_thumbnails(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    """The host shows and downloads a file by one address. For a PSD, say, an <img> must get a picture of it."""
    thumbnail = _thumbnails.get((request.query.get("subfolder", ""), request.query.get("filename", "")))
    if not (thumbnail and request.path.endswith("/view") and request.query.get("type", "output") == "output"):
        return await handler(request)
    as_picture = request.headers.get("Accept", "").startswith("image/")
    response = web.FileResponse(thumbnail) if as_picture else await handler(request)
    response.headers["Vary"] = "Accept"
    return response
