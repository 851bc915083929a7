"""The collage editor's node. The canvas itself is in web/editor."""

from collections.abc import Sequence
from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.collage.editor.edits import Edits, apply_edits, editable, open_snapshot, parse_edits, take_snapshot
from ..core.collage.editor.results import keep_result
from . import folders, sockets
from .base import Node
from .sockets import ARTWORK, Artworks
from .studio import HostStudio


class CollageEditor(Node):
    """Move, tint and pin a collage's patches by hand, then let an optimiser compose around them."""

    aliases = ("edit collage", "arrange", "pin", "mosaic")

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
            is_input_list=True,  # or each item of a list would take the one editor in turn
        )

    @classmethod
    def check_lazy_status(cls, edits: list[str], **inputs: Any) -> list[str]:
        return ["artwork"] if not edits[0].strip() and "artwork" in inputs else []

    @classmethod
    def run(cls, studio: HostStudio, edits: list[str], artwork: Sequence[Artworks] = ()) -> io.NodeOutput:
        if state := parse_edits(edits[0]):
            edited, new = apply_edits(open_snapshot(state.snapshot, folders.snapshots()), state), []
        else:
            edited = _only_collage(artwork)
            state = Edits(version=1, snapshot=take_snapshot(edited, folders.snapshots()))
            new = [state.snapshot]
        image = sockets.image([core.render_artwork(edited, studio=studio)])
        return io.NodeOutput(Artworks((edited,), state), image, ui={"snapshot": new})


def _only_collage(batches: Sequence[Artworks]) -> core.Artwork:
    given = [artwork for batch in batches for artwork in batch.each]
    if not given:
        raise core.AtelierError("The editor is empty: connect a collage to it.")
    if len(given) > 1:
        raise core.AtelierError(f"The editor takes one collage, but was given {len(given)}.")
    editable(given[0])
    return given[0]


def offer_to_editor(made: Artworks) -> dict[str, list[str]]:
    """A node's `ui`, which tells the editor that these artworks came from where its latest result is."""
    return {"editor_result": [keep_result(made.each[0], made.edits, folders.snapshots())] if made.edits else []}


NODES = [CollageEditor]
