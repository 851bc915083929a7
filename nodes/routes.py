"""What the code in web/ asks of the server."""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import web
from PIL import Image
from server import PromptServer

from ..core import Artwork, AtelierError
from ..core.collage.editor import canvas, edits, results
from ..core.files.images import png_bytes
from ..core.runtime.jobs import job
from ..core.runtime.settings import Record, explained
from . import folders, stopping, uploads
from .base import Node, StoppableNode

_PACK = Path(__file__).parents[1]


class _Stop(Record):
    jobs: list[str]  # that the asking workflow has queued


class _Latest(Record):
    state: edits.Edits
    result: str | None


def register(nodes: Iterable[type[Node]]) -> None:
    routes = PromptServer.instance.routes
    stoppable = [node.node_id() for node in nodes if issubclass(node, StoppableNode)]
    routes.get("/atelier/stoppable")(_answering(lambda _: stoppable))
    routes.post("/atelier/stop/{node}")(_answering(lambda body, node: stopping.stop(node, _parsed(_Stop, body).jobs)))
    routes.post("/atelier/latest")(_answering(_take_latest))
    routes.post("/atelier/patches/{folder}/{name:[^/]+}")(_answering(uploads.add_patches))
    routes.post("/atelier/photographs/{folder}/{name:[^/]+}")(_answering(uploads.add_photograph))
    routes.post("/atelier/artworks/{name:[^/]+}")(_answering(uploads.add_artwork))
    routes.post("/atelier/snapshots")(_answering(uploads.add_snapshot))
    snapshot = "/atelier/snapshots/{name}"
    routes.get(snapshot)(_answering(lambda _, name: canvas.describe(_opened(name))))
    routes.get(snapshot + "/{part}.png")(_answering(lambda _, name, part: canvas.picture(_opened(name), part)))
    routes.post(snapshot + "/render")(
        _answering(lambda body, name: canvas.edited_picture(_opened(name), body.decode(errors="replace")))
    )
    if quote(_PACK.name) != _PACK.name:
        routes.get(f"/extensions/{{pack:{re.escape(_PACK.name)}}}/{{file:.+}}")(_web_file)


def _parsed[R: Record](kind: type[R], body: bytes) -> R:
    with explained("The request can't be read"):
        return kind.model_validate_json(body)


def _take_latest(body: bytes) -> dict[str, str]:
    asked = _parsed(_Latest, body)
    return {"snapshot": results.take_result(asked.result, asked.state, folders.snapshots())}


async def _web_file(request: web.Request) -> web.FileResponse:
    """The host's own static route never matches a folder with a space or an accent in its name."""
    files = {file.relative_to(_PACK / "web").as_posix(): file for file in (_PACK / "web").rglob("*.*")}
    if request.match_info["file"] not in files:
        raise web.HTTPNotFound
    return web.FileResponse(files[request.match_info["file"]])


def _opened(name: str) -> Artwork:
    edits.snapshot_path(name, folders.snapshots())  # so that one that has gone is missed at once
    return _recently_opened(name)


@functools.lru_cache(maxsize=2)
def _recently_opened(name: str) -> Artwork:
    return edits.open_snapshot(name, folders.snapshots())


def _answering(work: Callable[..., Any]) -> Callable[[web.Request], Awaitable[web.Response]]:
    """`work(body, **path_parts)` runs off the server's thread, and gives an image or JSON."""

    def answer(body: bytes, parts: dict[str, str]) -> web.Response:
        try:
            result = job(work)(body, **parts)
        except AtelierError as error:
            return web.json_response({"error": str(error)}, status=400)
        if isinstance(result, Image.Image):
            return web.Response(body=png_bytes(result), content_type="image/png")
        return web.json_response(result)

    async def handle(request: web.Request) -> web.Response:
        # A thread that has used torch keeps its OpenMP workers for as long as it lives. With more workers than
        # cores, OpenMP sleeps between operations, which slows every later job. So this thread ends with its work.
        body, once = await request.read(), ThreadPoolExecutor(1)
        answered = once.submit(answer, body, dict(request.match_info))
        once.shutdown(wait=False)
        return await asyncio.wrap_future(answered)

    return handle
