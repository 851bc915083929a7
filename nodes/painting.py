"""The painting nodes."""

from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.painting.artist import choose_artist
from ..core.painting.media import CLASSIC, DEFAULT_MEDIUM, medium_named
from ..core.painting.palettes import palette_of
from ..core.painting.revising import last_medium
from ..core.runtime.batches import paired
from . import folders, sockets
from .base import Node, invert_switch, read, widgets
from .sockets import ARTIST, ARTWORK, MEDIUM, Artworks
from .studio import HostStudio

_NO_FOLDER = "(connected images)"
# Saved workflows hold these by position, so a new one goes last.
_MEDIUM_WIDGETS = (
    "strokes", "passes", "broadest", "finest", "pressure", "shortest", "longest", "curvature", "taper", "swell",
    "blunt", "min_opacity", "max_opacity", "fade", "palette", "ground", "key", "broken_colour", "texture", "streaks",
    "fray", "dryness", "rim", "relief", "light", "grain", "distance", "goal", "wilfulness", "compositor", "mixing",
    "support", "resolution", "softness", "impasto", "underpainting", "emphasis", "margin",
)  # fmt: skip


def _styles(name: str, tooltip: str, *more: str) -> Any:
    return io.Combo.Input(name, [*core.MEDIA, *more], default=DEFAULT_MEDIUM, optional=True, tooltip=tooltip)


def _named_artist(style: str) -> core.Artist:
    if style not in (*core.MEDIA, CLASSIC):  # one that arrives over a link must not be taken for a path
        raise core.AtelierError(f"There is no style {style[:40]!r}.")
    return choose_artist(style)


def _medium_widgets(medium: core.Medium) -> list[Any]:
    made = {widget.id: widget for widget in widgets(core.Medium, medium)}
    return [made[name] for name in _MEDIUM_WIDGETS]


class BrushArtist(Node):
    """Paints a photograph with brush strokes, in a style that a small network invented from photographs."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "painting",
            inputs=[
                io.Image.Input("subject", tooltip="The picture to paint."),
                _styles("style", "A shipped artist, or the paper's hard-coded technique.", CLASSIC),
                ARTIST.Input("artist", optional=True, tooltip="Overrides style."),
                MEDIUM.Input("medium", optional=True, tooltip="Overrides the artist's own medium."),
                io.Mask.Input("focus", optional=True, tooltip="White where finer strokes should go, such as a face."),
                io.Mask.Input(
                    "mask", optional=True, tooltip="White where paint may go, as a background remover gives."
                ),
                ARTWORK.Input("over", optional=True, tooltip="An artwork to paint over."),
                invert_switch("mask"),
                invert_switch("focus"),
                *widgets(core.PaintSettings),
            ],
            outputs=[io.Image.Output("image"), ARTWORK.Output("artwork"), ARTIST.Output("artist")],
        )

    @classmethod
    def run(cls, studio: HostStudio, subject: Any, style: str = DEFAULT_MEDIUM, **inputs: Any) -> io.NodeOutput:
        settings, artist = read(core.PaintSettings, inputs), inputs.get("artist") or _named_artist(style)
        artist = artist.with_medium(inputs.get("medium") or artist.medium)
        masks = (sockets.masks(inputs.get(name), inputs.get(f"invert_{name}", False)) for name in ("focus", "mask"))
        batches = paired(studio, sockets.pictures(subject), *masks, sockets.artworks(inputs.get("over")))
        made = [
            core.paint(picture, artist, settings, focus=focus, mask=mask, over=over, studio=part)
            for part, picture, focus, mask, over in batches
        ]
        image = sockets.image([core.render_artwork(each, studio=studio.part(1, 1)) for each in made])
        return io.NodeOutput(image, Artworks(tuple(made)), artist.with_medium(last_medium(made[0]) or artist.medium))


class Decoder(Node):
    """Recovers the photograph that an artist sees in a painting."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "painting",
            inputs=[
                io.Image.Input("painting", tooltip="The painting to decode."),
                _styles("style", "The shipped artist whose decoder to use."),
                ARTIST.Input("artist", optional=True, tooltip="Overrides style. Connect BrushArtist's own output."),
                *widgets(core.DecodeSettings),
            ],
            outputs=[io.Image.Output("image")],
        )

    @classmethod
    def run(cls, studio: HostStudio, painting: Any, style: str = DEFAULT_MEDIUM, **inputs: Any) -> io.NodeOutput:
        artist, settings = inputs.get("artist") or _named_artist(style), read(core.DecodeSettings, inputs)
        return io.NodeOutput(sockets.image([core.decode(sockets.batch(painting), artist, settings, studio=studio)]))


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
            medium = medium.but(palette=palette_of(sockets.batch(palette_image), palette_size))
        return io.NodeOutput(medium)


class LoadArtist(Node):
    """Loads a shipped artist, or one that you trained."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        choice = _styles("name", f"Trained artists are in models/{folders.ARTISTS}.", *folders.artist_files())
        return cls.schema("painting", inputs=[choice], outputs=[ARTIST.Output("artist")])

    @classmethod
    def fingerprint_inputs(cls, name: str = DEFAULT_MEDIUM) -> str:
        return folders.fingerprint(folders.artist_files().get(name))

    @classmethod
    def run(cls, _: HostStudio, name: str = DEFAULT_MEDIUM) -> io.NodeOutput:
        source = name if name in core.MEDIA else folders.pick(folders.artist_files(), name, "artist")
        return io.NodeOutput(core.load_artist(source))


class TrainArtist(Node):
    """Invents a style from your own photographs. Cancel keeps a checkpoint, and running again resumes it."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "painting",
            inputs=[
                io.String.Input("name", default="my-artist", tooltip="Its name in LoadArtist."),
                io.Combo.Input("folder", [_NO_FOLDER, *folders.picture_folders()], tooltip="A folder of photographs."),
                _styles("style", "The medium to train in."),
                io.Image.Input("images", optional=True, tooltip="Photographs, when no folder is chosen."),
                MEDIUM.Input("medium", optional=True, tooltip="Overrides style."),
                *widgets(core.TrainSettings),
            ],
            outputs=[ARTIST.Output("artist")],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, folder: str = _NO_FOLDER, **_: Any) -> str:
        return folders.fingerprint(folders.picture_folders().get(folder))

    @classmethod
    def run(
        cls, studio: HostStudio, name: str, folder: str, style: str = DEFAULT_MEDIUM, **inputs: Any
    ) -> io.NodeOutput:
        path, settings = folders.new_artist(name), read(core.TrainSettings, inputs)
        if folder != _NO_FOLDER:
            photographs = core.Photographs.from_folder(
                folders.pick(folders.picture_folders(), folder, "folder"), studio=studio
            )
        elif "images" in inputs:
            photographs = core.Photographs.from_pictures(sockets.batch(inputs["images"]))
        else:
            raise core.AtelierError("Training needs photographs: choose a folder, or connect images.")
        medium = inputs.get("medium") or medium_named(style)
        return io.NodeOutput(core.train(photographs, medium, path, settings, studio=studio))


NODES = [BrushArtist, Decoder, Medium, LoadArtist, TrainArtist]
