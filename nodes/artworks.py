"""Nodes that take an artwork out of the graph, and bring it back."""

import math
from pathlib import Path
from typing import Any

import folder_paths
import torch
from comfy_api.latest import io

from .. import core
from ..core.export.timelapse import frames
from ..core.imaging.pictures import from_image, output_size
from ..core.runtime import limits
from ..core.runtime.batches import paired
from . import folders, sockets
from .base import Node, read, widgets
from .sockets import ARTWORK, Artworks
from .studio import HostStudio

_TIMELAPSE = "timelapse (webp)"
_FORMATS = ("atelier", "png", "tif", "jpg", "svg", "psd", _TIMELAPSE)


def _artwork_input() -> Any:
    return ARTWORK.Input("artwork", tooltip="A painting, a collage or a mixture.")


def _check_fits(artworks: Artworks, size: int, each: int = 1) -> None:
    pixels = each * sum(math.prod(output_size(one.size, size)) for one in artworks.each)
    limits.at_most(pixels, limits.SIDE**2, "pixels for one image output (SaveArtwork writes straight to a file)")


class RenderArtwork(Node):
    """Draws an artwork again from its marks, sharp at any size."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        outputs = [io.Image.Output("image"), io.Mask.Output("alpha", tooltip="White where the picture is opaque.")]
        return cls.schema("artwork", inputs=[_artwork_input(), *widgets(core.RenderSettings)], outputs=outputs)

    @classmethod
    def run(cls, studio: HostStudio, artwork: Artworks, **inputs: Any) -> io.NodeOutput:
        settings = read(core.RenderSettings, inputs)
        _check_fits(artwork, settings.size)
        batch = paired(studio, artwork.each)
        image = sockets.image([core.render_artwork(one, **dict(settings), studio=part) for part, one in batch])
        return io.NodeOutput(image, torch.ones(image.shape[:3]) if settings.background else image[..., 3].clone())


class Timelapse(Node):
    """Frames of a painting stroke by stroke, or of a collage's optimisation, for the video and WebP nodes."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [_artwork_input(), *widgets(core.TimelapseSettings)]
        return cls.schema("artwork", inputs=inputs, outputs=[io.Image.Output("frames", is_output_list=True)])

    @classmethod
    def run(cls, studio: HostStudio, artwork: Artworks, **inputs: Any) -> io.NodeOutput:
        settings = read(core.TimelapseSettings, inputs)
        _check_fits(artwork, settings.size, settings.frames)
        films = (frames(one, settings, studio=part) for part, one in paired(studio, artwork.each))
        return io.NodeOutput([sockets.image([from_image(frame) for frame in film]) for film in films])


class SaveArtwork(Node):
    """Saves an artwork as its own file, a print, SVG, layered PSD or a timelapse. It never overwrites."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "artwork",
            inputs=[
                _artwork_input(),
                io.String.Input("filename_prefix", default="Atelier", tooltip="A name in the output folder."),
                io.Combo.Input("format", list(_FORMATS), tooltip="Only atelier can be loaded and resumed."),
                io.Int.Input(
                    "frames",
                    default=core.TimelapseSettings().frames,
                    min=2,
                    max=10_000,
                    optional=True,
                    advanced=True,
                    tooltip="For a timelapse.",
                ),
                *widgets(core.RenderSettings),
            ],
            is_output_node=True,
        )

    @classmethod
    def run(
        cls, studio: HostStudio, artwork: Artworks, filename_prefix: str, format: str, **inputs: Any
    ) -> io.NodeOutput:
        if format not in _FORMATS:
            raise core.AtelierError(f"There is no format {format[:40]!r}.")
        settings, saved = read(core.RenderSettings, inputs), []
        for part, one in paired(studio, artwork.each):
            path = folders.new_output(filename_prefix, ".webp" if format == _TIMELAPSE else f".{format}")
            if format == _TIMELAPSE:
                film = read(core.TimelapseSettings, {name: value for name, value in inputs.items() if value})
                core.export_timelapse(one, path, film, studio=part)
            else:
                core.export_artwork(one, path, settings, studio=part)
            saved.append(path.relative_to(Path(folder_paths.get_output_directory())).as_posix())
        return io.NodeOutput(ui={"text": saved})


class LoadArtwork(Node):
    """Opens a saved artwork, to render, edit or resume."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "A .atelier file in the input or output folder. Or drop one on this node."
        choice = io.Combo.Input("file", list(folders.artwork_files()), tooltip=tooltip)
        return cls.schema("artwork", inputs=[choice], outputs=[ARTWORK.Output("artwork")])

    @classmethod
    def fingerprint_inputs(cls, file: str) -> str:
        return folders.fingerprint(folders.artwork_files().get(file))

    @classmethod
    def run(cls, _: HostStudio, file: str) -> io.NodeOutput:
        return io.NodeOutput(Artworks((core.load_artwork(folders.pick(folders.artwork_files(), file, "artwork")),)))


NODES = [RenderArtwork, Timelapse, SaveArtwork, LoadArtwork]
