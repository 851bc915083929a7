"""The nodes that load and train artists."""

from collections.abc import Sequence
from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.artwork import StrokeLayer
from ..core.painting.media import DEFAULT_MEDIUM, NEW
from ..core.painting.palettes import palette_of
from ..core.painting.training.invention import PALETTE_COLOURS, medium_by_name, medium_to_train
from ..core.runtime.batches import paired
from . import folders, sockets
from .base import Node, read, widgets
from .sockets import ARTIST, MEDIUM
from .studio import HostStudio
from .styles import style_choice

_NO_FOLDER = "(connected images)"


class LoadArtist(Node):
    """Loads a shipped artist, or one that you trained."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        choice = style_choice("name", f"Trained artists are in models/{folders.ARTISTS}.", *folders.artist_files())
        return cls.schema("painting", inputs=[choice], outputs=[ARTIST.Output("artist")])

    @classmethod
    def fingerprint_inputs(cls, name: str = DEFAULT_MEDIUM) -> str:
        return folders.fingerprint(folders.artist_files().get(name))

    @classmethod
    def run(cls, _: HostStudio, name: str = DEFAULT_MEDIUM) -> io.NodeOutput:
        source = name if name in core.MEDIA else folders.pick(folders.artist_files(), name, "artist")
        return io.NodeOutput(core.load_artist(source))


class TrainArtist(Node):
    """Invents a new style in three minutes. Cancel keeps a checkpoint, and running again resumes it."""

    aliases = ("invent a style", "new style")
    refines = (StrokeLayer,)

    @classmethod
    def define_schema(cls) -> io.Schema:
        folder = "A folder of photographs, or drop them on this node. With none, built-in ones are used."
        colours = "The style's colours, such as 'navy #fa0'. Empty lets the seed choose."
        return cls.schema(
            "painting",
            inputs=[
                io.String.Input("name", default="my-artist", tooltip="Its name in LoadArtist."),
                io.Combo.Input("folder", [_NO_FOLDER, *folders.picture_folders()], tooltip=folder),
                style_choice("style", f"The medium to train in. {NEW} invents one from the seed.", default=NEW),
                io.Image.Input(
                    "images", optional=True, tooltip="Photographs of any sizes, beside those in the folder."
                ),
                MEDIUM.Input("medium", optional=True, tooltip="Overrides style."),
                *widgets(core.TrainSettings),
                ARTIST.Input("start", optional=True, tooltip="An artist whose weights a new training begins with."),
                io.String.Input("colours", default="", optional=True, tooltip=colours),
                io.Image.Input("palette_image", optional=True, tooltip="Take the colours from this picture instead."),
            ],
            outputs=[ARTIST.Output("artist", is_output_list=True)],
            is_input_list=True,  # a list of images is one set of photographs
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **lists: Any) -> Any:
        files = [folders.new_artist(name) for name in lists.get("name") or () if isinstance(name, str)]
        if not all(file.is_file() for file in files):
            return float("nan")  # a new one equals no other, so an artist that was deleted is trained again
        photographs = (folders.picture_folders().get(folder) for folder in lists.get("folder") or ())
        return "".join(map(folders.fingerprint, (*files, *photographs)))

    @classmethod
    def run(cls, studio: HostStudio, images: Sequence[Any] = (), **lists: list[Any]) -> io.NodeOutput:
        connected = [core.Photographs.from_pictures(list(map(sockets.batch, images)))] if images else []
        runs = paired(studio, *lists.values())
        return io.NodeOutput(
            [cls._train(part, connected, **dict(zip(lists, each, strict=True))) for part, *each in runs]
        )

    @staticmethod
    def _train(studio: HostStudio, found: list[core.Photographs], name: str, folder: str, **inputs: Any) -> core.Artist:
        path, settings = folders.new_artist(name), read(core.TrainSettings, inputs)
        if folder != _NO_FOLDER:
            chosen = folders.pick(folders.picture_folders(), folder, "folder")
            found = [*found, core.Photographs.from_folder(chosen, studio=studio)]
        palette, colours = inputs.get("palette_image"), inputs.get("colours", "")
        colours = colours if palette is None else palette_of(sockets.batch(palette), PALETTE_COLOURS)
        medium = inputs.get("medium") or medium_by_name(inputs.get("style"), colours, photographs=bool(found))
        medium, parent = medium_to_train(medium, colours, settings.seed)
        photographs = sum(found[1:], found[0]) if found else core.Photographs.built_in()
        artist = core.train(photographs, medium, path, settings, start=inputs.get("start") or parent, studio=studio)
        if artist.file and artist.file != path:
            studio.show_text(f"Another artist took this name meanwhile, so this one is {artist.file.name}.")
        return artist


NODES = [LoadArtist, TrainArtist]
