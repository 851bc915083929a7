"""The collage editor's node. The canvas itself is in web/editor."""

from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.collage.editor.edits import apply_edits, editable, open_snapshot, parse_edits, take_snapshot
from . import folders, sockets
from .base import Node
from .sockets import ARTWORK, Artworks
from .studio import HostStudio


class CollageEditor(Node):
    """Move, tint and pin a collage's patches by hand, then let an optimiser compose around them."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        widget = {"widgetType": "ATELIER_EDITS"}
        return cls.schema(
            "collage",
            inputs=[
                ARTWORK.Input("artwork", optional=True, lazy=True, tooltip="Run only while the editor is empty."),
                io.String.Input(
                    "edits", default="", extra_dict=widget, socketless=True, tooltip="The editor's state, as JSON."
                ),
            ],
            outputs=[ARTWORK.Output("artwork"), io.Image.Output("image")],
            is_output_node=True,
        )

    @classmethod
    def check_lazy_status(cls, edits: str, **inputs: Any) -> list[str]:
        return ["artwork"] if not edits.strip() and "artwork" in inputs else []

    @classmethod
    def run(cls, studio: HostStudio, edits: str, artwork: Artworks | None = None) -> io.NodeOutput:
        if state := parse_edits(edits):
            snapshot, edited = state.snapshot, apply_edits(open_snapshot(state.snapshot, folders.snapshots()), state)
        elif artwork is not None and len(artwork.each) == 1:
            edited = artwork.each[0]
            editable(edited)
            snapshot = take_snapshot(edited, folders.snapshots())
        else:
            raise core.AtelierError("The editor is empty: connect one collage to it, not a batch.")
        image = sockets.image([core.render_artwork(edited, studio=studio)])
        return io.NodeOutput(Artworks((edited,), snapshot), image, ui={"snapshot": [] if state else [snapshot]})


NODES = [CollageEditor]
