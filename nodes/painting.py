"""The painting nodes."""

from dataclasses import replace
from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.artwork import StrokeLayer
from ..core.imaging.pictures import size_of
from ..core.painting.artist import choose_artist
from ..core.painting.easel import painting_size
from ..core.painting.media import CLASSIC, DEFAULT_MEDIUM
from ..core.painting.revising import last_medium, medium_to_repaint
from ..core.runtime.batches import paired
from ..core.runtime.settings import british
from . import sockets
from .base import Node, invert_switch, number, read, widgets
from .resizing import unless_resized
from .sockets import ARTIST, ARTWORK, MEDIUM, Artworks
from .studio import HostStudio
from .styles import style_choice

_AUTO = "auto"


def _named_artist(style: str, medium: core.Medium | None = None) -> core.Artist:
    if (name := british(style)) not in (*core.MEDIA, CLASSIC, _AUTO):  # one from a link must not be taken for a path
        raise core.AtelierError(f"There is no style {style[:40]!r}.")
    return choose_artist(None if name == _AUTO else name, medium)


def brush_controls(settings: type[core.PaintSettings]) -> list[Any]:
    """The inputs that say how to paint, for a picture and for a video."""
    style = "A shipped artist, or the paper's hard-coded technique. auto follows the medium, or is oil."
    angle = "Strokes run at this angle, in degrees anticlockwise from level. -1 follows the subject."
    made = {widget.id: widget for widget in widgets(settings)}
    # Saved workflows hold widgets by position, and these came after angle.
    later = [made.pop(name) for name in ("inks", "wash") if name in made]
    return [
        style_choice("style", style, CLASSIC, default=_AUTO),
        ARTIST.Input("artist", optional=True, tooltip="Overrides style."),
        MEDIUM.Input("medium", optional=True, tooltip="Overrides the artist's own medium."),
        io.Mask.Input("focus", optional=True, tooltip="White on what should be painted from close by."),
        io.Mask.Input("mask", optional=True, tooltip="White where paint belongs, as a background remover gives."),
        ARTWORK.Input("over", optional=True, tooltip="An artwork to paint over."),
        invert_switch("mask"),
        invert_switch("focus"),
        *made.values(),
        number("angle", -1, 180, default=-1, optional=True, advanced=True, tooltip=angle),
        *later,
        io.Image.Input("direction", optional=True, tooltip="Strokes follow its lines. Overrides angle."),
        io.Image.Input("paper", optional=True, tooltip="A scan of paper or canvas to paint on."),
    ]


def artist_and_batches(settings: core.PaintSettings, inputs: dict[str, Any]) -> tuple[core.Artist, dict[str, Any]]:
    """What `brush_controls` were given. Each batch has the name that `paint` takes one of its items by."""
    style, angle, medium = inputs.get("style", _AUTO), inputs.get("angle", -1), inputs.get("medium")
    overs = sockets.artworks(inputs.get("over"))
    if settings.repaint and overs and style == _AUTO and "artist" not in inputs:
        medium = medium or medium_to_repaint(overs[0])
    artist = inputs.get("artist") or _named_artist(style, medium)
    batches: dict[str, Any] = {
        "over": overs,
        "paper": sockets.pictures(inputs.get("paper")),
        "direction": sockets.pictures(inputs["direction"]) if "direction" in inputs else [angle] * (angle >= 0),
    } | {name: sockets.masks(inputs.get(name), inputs.get(f"invert_{name}", False)) for name in ("focus", "mask")}
    return artist.with_medium(medium or artist.medium), batches


class BrushArtist(Node):
    """Paints a photograph with brush strokes, in a style that a small network invented from photographs."""

    purpose, refines = "paint", (StrokeLayer,)
    aliases = ("paint", "painting", "oil", "watercolour", "sketch", "ink", "drawing", "brush strokes")

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "painting",
            inputs=[
                io.Image.Input("subject", tooltip="The picture to paint."),
                *brush_controls(core.PaintSettings),
                io.Image.Input("imagination", optional=True, tooltip="Strokes follow its rhythm. Faces stay clear."),
            ],
            outputs=[io.Image.Output("image"), ARTWORK.Output("artwork"), ARTIST.Output("artist")],
        )

    @classmethod
    def run(cls, studio: HostStudio, subject: Any, **inputs: Any) -> io.NodeOutput:
        settings = read(core.PaintSettings, inputs)
        artist, batches = artist_and_batches(settings, inputs)
        batches = {
            "subject": sockets.pictures(subject),
            "imagination": sockets.pictures(inputs.get("imagination")),
        } | batches

        def work() -> list[core.Artwork]:
            return [
                core.paint(artist=artist, settings=settings, **dict(zip(batches, each, strict=True)), studio=part)
                for part, *each in paired(studio, *batches.values())
            ]

        kept = unless_resized(studio, cls.__name__, inputs | {"subject": subject}, work)
        made = [
            replace(artwork, size=painting_size(size_of(picture), over, settings))
            for _, artwork, picture, over in paired(studio, kept, batches["subject"], batches["over"])
        ]
        image = sockets.image([core.render_artwork(each, studio=studio.part(1, 1)) for each in made])
        return io.NodeOutput(image, Artworks(tuple(made)), artist.with_medium(last_medium(made[0]) or artist.medium))


class StyleSheet(Node):
    """Paints a photograph small in every shipped style, as a labelled sheet to choose from."""

    aliases = ("compare styles", "contact sheet", "all styles")
    refines = (StrokeLayer,)

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [io.Image.Input("subject", tooltip="The picture to paint."), *widgets(core.SheetSettings)]
        return cls.schema("painting", inputs=inputs, outputs=[io.Image.Output("image")])

    @classmethod
    def run(cls, studio: HostStudio, subject: Any, **inputs: Any) -> io.NodeOutput:
        settings, subjects = read(core.SheetSettings, inputs), paired(studio, sockets.pictures(subject))
        return io.NodeOutput(sockets.image([core.style_sheet(each, settings, studio=part) for part, each in subjects]))


class RevisePainting(Node):
    """Changes a painting's light, relief, grain, ground or inks at once. No stroke moves."""

    aliases = ("relight", "impasto", "background colour", "recolour")

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [ARTWORK.Input("artwork", tooltip="A painting, fresh or loaded."), *widgets(core.ReviseSettings)]
        return cls.schema("painting", inputs=inputs, outputs=[io.Image.Output("image"), ARTWORK.Output("artwork")])

    @classmethod
    def run(cls, studio: HostStudio, artwork: Artworks, **inputs: Any) -> io.NodeOutput:
        revised = tuple(core.revise(each, read(core.ReviseSettings, inputs)) for each in artwork.each)
        image = sockets.image([core.render_artwork(each, studio=part) for part, each in paired(studio, revised)])
        return io.NodeOutput(image, Artworks(revised))


class Decoder(Node):
    """Recovers the photograph that an artist sees in a painting."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "painting",
            inputs=[
                io.Image.Input("painting", tooltip="The painting to decode."),
                style_choice("style", "The shipped artist whose decoder to use."),
                ARTIST.Input("artist", optional=True, tooltip="Overrides style. Connect BrushArtist's own output."),
                *widgets(core.DecodeSettings),
            ],
            outputs=[io.Image.Output("image")],
        )

    @classmethod
    def run(cls, studio: HostStudio, painting: Any, style: str = DEFAULT_MEDIUM, **inputs: Any) -> io.NodeOutput:
        artist, settings = inputs.get("artist") or _named_artist(style), read(core.DecodeSettings, inputs)
        return io.NodeOutput(sockets.image([core.decode(sockets.batch(painting), artist, settings, studio=studio)]))


NODES = [BrushArtist, StyleSheet, RevisePainting, Decoder]
