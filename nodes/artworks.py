"""Nodes that take an artwork out of the graph, and bring it back."""

import json
import math
from fractions import Fraction
from functools import partial
from io import BytesIO
from typing import Any

import torch
from comfy.cli_args import args
from comfy_api.latest import InputImpl, Types, io

from .. import core
from ..core.export.formats import check_export, format_named
from ..core.export.page import Page
from ..core.export.preview import preview
from ..core.export.svg import svg_bytes
from ..core.export.timelapse import FRAME_RATE, frames
from ..core.imaging.pictures import from_image, output_size
from ..core.runtime import limits
from ..core.runtime.batches import paired
from . import folders, sockets
from .base import Node, read, widgets
from .saved_files import SavedFiles
from .sockets import ARTWORK, Artworks
from .studio import HostStudio


def _artwork_input() -> Any:
    return ARTWORK.Input("artwork", tooltip="A painting, a collage or a mixture.")


def _check_fits(artworks: Artworks, size: int, each: int = 1) -> None:
    pixels = each * sum(math.prod(output_size(one.size, size)) for one in artworks.each)
    limits.at_most(pixels, limits.SIDE**2, "pixels for one image output (SaveArtwork writes straight to a file)")


class RenderArtwork(Node):
    """Draws an artwork again from its marks, sharp at any size."""

    aliases = ("upscale painting", "enlarge", "high resolution")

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
        return io.NodeOutput(image, image[..., 3].clone() if image.shape[3] == 4 else torch.ones(image.shape[:3]))


class ArtworkToSVG(Node):
    """Gives an artwork as vector shapes, for Save SVG and other nodes that take SVG."""

    aliases = ("vector", "vectorise", "vectorize", "svg")

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [_artwork_input(), *widgets(core.RenderSettings)]
        return cls.schema("artwork", inputs=inputs, outputs=[io.SVG.Output("svg")])

    @classmethod
    def run(cls, studio: HostStudio, artwork: Artworks, **inputs: Any) -> io.NodeOutput:
        settings, batch = read(core.RenderSettings, inputs), paired(studio, artwork.each)
        return io.NodeOutput(
            io.SVG.Type([BytesIO(svg_bytes(one, **dict(settings), studio=part)) for part, one in batch])
        )


class Timelapse(Node):
    """A film of a painting stroke by stroke, or of a collage's optimisation."""

    aliases = ("time-lapse", "video", "animation", "speed painting")

    @classmethod
    def define_schema(cls) -> io.Schema:
        outputs = [io.Image.Output("frames", is_output_list=True), io.Video.Output("video", is_output_list=True)]
        return cls.schema("artwork", inputs=[_artwork_input(), *widgets(core.TimelapseSettings)], outputs=outputs)

    @classmethod
    def run(cls, studio: HostStudio, artwork: Artworks, **inputs: Any) -> io.NodeOutput:
        settings = read(core.TimelapseSettings, inputs)
        _check_fits(artwork, settings.size, settings.frames)
        films = [
            sockets.image([from_image(frame) for frame in frames(one, settings, studio=part)])
            for part, one in paired(studio, artwork.each)
        ]
        parts = (Types.VideoComponents(images=film, frame_rate=Fraction(FRAME_RATE)) for film in films)
        return io.NodeOutput(films, list(map(InputImpl.VideoFromComponents, parts)))


class SaveArtwork(Node):
    """Saves an artwork as its own file, a print, SVG, layered PSD, a plot, ink separations or a timelapse."""

    aliases = ("export", "download", "print", "psd", "svg", "pen plotter", "axidraw", "risograph", "screen print")

    @classmethod
    def define_schema(cls) -> io.Schema:
        prefix = "A name in the output folder. As in Save Image, it can hold %date:yyyy-MM-dd% or %width%."
        formats = [each.name for each in core.FORMATS]
        return cls.schema(
            "artwork",
            inputs=[
                _artwork_input(),
                io.String.Input("filename_prefix", default="Atelier", tooltip=prefix),
                io.Combo.Input("format", formats, tooltip="Only atelier can be loaded and resumed."),
                *sorted(widgets(core.ExportSettings), key=lambda each: each.id != "frames"),  # as workflows save them
            ],
            hidden=[io.Hidden.prompt, io.Hidden.extra_pnginfo],
            is_output_node=True,
        )

    @classmethod
    def run(
        cls, studio: HostStudio, artwork: Artworks, filename_prefix: str, format: str, **inputs: Any
    ) -> io.NodeOutput:
        settings, kind = read(core.ExportSettings, inputs), format_named(format)
        for one in artwork.each:
            check_export(one, f"artwork{kind.suffix}", settings, format=kind.name)
        saved, text = SavedFiles(animated=kind is format_named("timelapse")), cls._metadata()
        for number, (part, one) in enumerate(paired(studio, artwork.each)):
            prefix = filename_prefix.replace("%batch_num%", str(number))
            sized = "%width%" in prefix or "%height%" in prefix  # otherwise a plot may be too large to have pixels
            path = folders.new_output(prefix, kind.suffix, Page.of(one, settings).sheet.size if sized else one.size)
            exported = core.export_artwork(one, path, settings, format=kind.name, replace=False, text=text, studio=part)
            saved.add(exported, partial(preview, one, settings, part.part(1, 1)))
        return io.NodeOutput(ui=saved.ui)

    @classmethod
    def _metadata(cls) -> dict[str, str]:
        """What Save Image puts in a PNG, so that dropping it on ComfyUI opens the workflow."""
        facts = {"prompt": cls.hidden.prompt, **(cls.hidden.extra_pnginfo or {})}
        return {} if args.disable_metadata else {name: json.dumps(value) for name, value in facts.items()}


class LoadArtwork(Node):
    """Opens a saved artwork, to render, edit or resume."""

    aliases = ("open painting", "open collage")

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


NODES = [RenderArtwork, ArtworkToSVG, Timelapse, SaveArtwork, LoadArtwork]
