"""The nodes that make a medium."""

from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.painting.media import DEFAULT_MEDIUM, medium_named
from ..core.painting.palettes import palette_of
from ..core.painting.scans import with_brushes
from ..core.painting.settings import with_inks
from ..core.runtime.batches import paired
from . import sockets
from .base import Node, read, widgets
from .sockets import MEDIUM
from .studio import HostStudio
from .styles import style_choice

# Saved workflows hold these by position, so a new one goes last.
_MEDIUM_WIDGETS = (
    "strokes", "passes", "broadest", "finest", "pressure", "shortest", "longest", "curvature", "taper", "swell",
    "blunt", "min_opacity", "max_opacity", "fade", "palette", "ground", "key", "broken_colour", "texture", "streaks",
    "fray", "dryness", "rim", "relief", "light", "grain", "distance", "goal", "wilfulness", "compositor", "mixing",
    "support", "resolution", "softness", "impasto", "underpainting", "emphasis", "margin", "clarity", "angles",
    "freedom", "stroke_price", "ink_price", "blur", "noise", "colour_blindness", "tone_blindness", "resemblance",
    "inks",
)  # fmt: skip


def _medium_widgets(medium: core.Medium) -> list[Any]:
    made = {widget.id: widget for widget in widgets(core.Medium, medium)}
    return [made[name] for name in _MEDIUM_WIDGETS]


class BrushScans(Node):
    """Makes a medium paint with your own brush marks."""

    aliases = ("custom brush", "brush tips")

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "painting",
            inputs=[
                io.Image.Input("scans", tooltip="Marks that are dark on light, one or several to a picture."),
                io.Mask.Input("masks", optional=True, tooltip="Load Image's masks, for files with transparency."),
                style_choice("style", "The medium to give the marks to."),
                MEDIUM.Input("medium", optional=True, tooltip="Overrides style."),
            ],
            outputs=[MEDIUM.Output("medium", is_output_list=True)],
            is_input_list=True,
        )

    @classmethod
    def run(cls, studio: HostStudio, scans: list[Any], **lists: list[Any]) -> io.NodeOutput:
        sheets: list[Any] = []
        for _, scan, mask in paired(studio, scans, lists.get("masks", ())):
            sheets += sockets.masks(mask) or sockets.pictures(scan)
        media = lists.get("medium") or map(medium_named, lists.get("style", [DEFAULT_MEDIUM]))
        return io.NodeOutput([with_brushes(medium, sheets) for medium in media])


class Medium(Node):
    """Sets what a stroke can be, starting from a shipped medium."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        options = [io.DynamicCombo.Option(name, _medium_widgets(each)) for name, each in core.MEDIA.items()]
        return cls.schema(
            "painting",
            inputs=[
                io.Image.Input("palette_image", optional=True, tooltip="Take the palette from this picture."),
                io.Int.Input("palette_size", default=8, min=1, max=64, tooltip="How many colours to take from it."),
                io.DynamicCombo.Input("based_on", options, tooltip="The medium whose values to start from."),
            ],
            outputs=[MEDIUM.Output("medium")],
        )

    @classmethod
    def run(
        cls, _: HostStudio, based_on: dict[str, Any], palette_size: int, palette_image: Any = None
    ) -> io.NodeOutput:
        given = {name: value for name, value in based_on.items() if value is not None}
        medium = read(core.Medium, dict(medium_named(given["based_on"])) | given)
        if palette_image is not None:
            colours = palette_of(sockets.batch(palette_image), palette_size)
            medium = with_inks(medium, colours) if medium.freedom else medium.but(palette=colours)
        return io.NodeOutput(medium)


NODES = [Medium, BrushScans]
