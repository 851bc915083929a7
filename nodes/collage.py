"""The collage nodes."""

from dataclasses import replace
from functools import partial
from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.artwork import PatchLayer
from ..core.collage.optimizer import Collage, collage_size
from ..core.runtime.batches import paired
from ..core.runtime.settings import setting
from . import folders, sockets
from .base import Node, StoppableNode, invert_switch, read, widgets
from .editor import offer_to_editor
from .resizing import unless_resized
from .sockets import ARTWORK, LIBRARY, REGIONS, Artworks
from .studio import HostStudio

_NO_FOLDER = "(no folder)"


class PatchLibrary(Node):
    """Gathers cut-outs from a folder and from images. With neither, it gives the built-in scraps."""

    aliases = ("collage", "cut-outs", "cutouts", "stickers", "scraps", "tiles", "mosaic")

    @classmethod
    def define_schema(cls) -> io.Schema:
        choices = [_NO_FOLDER, *folders.picture_folders()]
        return cls.schema(
            "collage",
            inputs=[
                io.Combo.Input(
                    "folder", choices, optional=True, tooltip="A folder of pictures. Or drop files on this node."
                ),
                io.Image.Input("images", optional=True, tooltip="Pictures to cut out, of any sizes."),
                io.Mask.Input(
                    "masks", optional=True, tooltip="White on each object, as a background remover or SAM gives."
                ),
                LIBRARY.Input("library", optional=True, tooltip="Another library to merge with."),
                io.Boolean.Input(
                    "built_in", default=False, optional=True, tooltip="Add the built-in scraps to the rest."
                ),
                invert_switch("masks"),
                *widgets(core.LibrarySettings),
            ],
            outputs=[LIBRARY.Output("library"), io.Image.Output("contact_sheet")],
            is_input_list=True,
        )

    @classmethod
    def fingerprint_inputs(cls, folder: list[str] | None = None, **_: Any) -> str:
        return "".join(folders.fingerprint(folders.picture_folders().get(name)) for name in folder or ())

    @classmethod
    def validate_inputs(cls, folder: list[str] | None = None) -> bool:
        """A shared workflow may name a folder that is missing here, and never run this node. `run` refuses it."""
        return True

    @classmethod
    def run(cls, studio: HostStudio, **lists: list[Any]) -> io.NodeOutput:
        first = {name: values[0] for name, values in lists.items() if values}
        settings, found = read(core.LibrarySettings, first), list(lists.get("library", ()))
        for name in lists.get("folder", ()):
            if name != _NO_FOLDER:
                folder = folders.pick(folders.picture_folders(), name, "folder")
                found.append(core.Library.from_folder(folder, settings, studio=studio))
        if "images" in first:
            pictures = [picture for image in lists["images"] for picture in sockets.pictures(image)]
            invert, masks = first.get("invert_masks", False), list[Any]()
            for each in lists.get("masks", ()):  # a placeholder keeps its place, so that the rest still pair up
                masks += sockets.masks(each, invert) or [None] * (each.numel() // 64**2)
            found.append(core.Library.from_pictures(pictures, masks, settings, studio=studio))
        if first.get("built_in"):
            found.append(core.Library.built_in())
        library = core.Library.merged(found)
        studio.show_text(f"{len(library.cutouts)} cut-outs")
        return io.NodeOutput(library, sockets.image([library.contact_sheet()]))


class PromptRegions(Node):
    """Prompts for parts of a collage: a grid of them, or one for a mask."""

    aliases = ("collage", "regional prompts", "composition")

    @classmethod
    def define_schema(cls) -> io.Schema:
        example = "sky with sun | sky | sky with moon\ntrees | a mountain | trees\na meadow"
        tooltip = "A line for each row, with | between prompts. With a mask, one prompt."
        return cls.schema(
            "collage",
            inputs=[
                io.String.Input("prompts", multiline=True, default=example, dynamic_prompts=False, tooltip=tooltip),
                io.Mask.Input("mask", optional=True, tooltip="White where the prompt applies."),
                LIBRARY.Input("library", optional=True, tooltip="The cut-outs that these regions start with."),
                REGIONS.Input("regions", optional=True, tooltip="Another PromptRegions node, to chain them."),
                invert_switch("mask"),
            ],
            outputs=[REGIONS.Output("regions")],
            is_input_list=True,  # a list of masks is one composition, as a batch is
        )

    @classmethod
    def run(cls, studio: HostStudio, prompts: list[str], **lists: list[Any]) -> io.NodeOutput:
        regions = [region for chained in lists.get("regions", ()) for region in chained]
        invert = any(lists.get("invert_mask", ()))
        batches = [sockets.masks(each, invert) for each in lists.get("mask", ())]
        if not all(batches):
            raise core.AtelierError("The mask is empty: paint one in the mask editor, or disconnect it.")
        masks = [mask for batch in batches for mask in batch]
        for _, prompt, mask, library in paired(studio, prompts, masks, lists.get("library", ())):
            regions += core.grid_regions(prompt, library) if mask is None else [core.mask_region(prompt, mask, library)]
        return io.NodeOutput(tuple(regions))


class _Widgets(core.CollageSettings):
    """A switch has no third state, so in the graph a resumed collage's inversion is kept with its blend."""

    invert: bool = setting(
        False,
        "Invert the patches' colours, so that sums darken like ink. The blend keep also keeps this.",
        advanced=True,
    )


class CollageOptimizer(StoppableNode):
    """Chooses and arranges cut-outs so that they show your prompt, your picture or your shape."""

    aliases = ("collage", "mosaic", "photomosaic", "montage", "cut paper", "collage optimiser", "CLIP-CLOP")
    refines = (PatchLayer,)

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "collage",
            inputs=[
                LIBRARY.Input(
                    "library", optional=True, tooltip="The cut-outs. Without one: those resumed, or built-in scraps."
                ),
                REGIONS.Input("regions", optional=True, tooltip="Prompts for parts of the picture."),
                io.Image.Input("target", optional=True, tooltip="A picture to match, instead of or beside prompts."),
                io.Image.Input("background", optional=True, tooltip="A picture to paste on."),
                ARTWORK.Input("resume", optional=True, tooltip="A collage to go on with, or a painting to paste over."),
                *widgets(_Widgets),
                io.Image.Input(
                    "guide", optional=True, tooltip="A doodle or any picture, for the pose and rough colours."
                ),
                io.Mask.Input(
                    "shape", optional=True, tooltip="White where the collage goes, such as a word or a logo."
                ),
                io.Mask.Input(
                    "focus", optional=True, tooltip="White on features to draw finely and keep from the critic."
                ),
                invert_switch("shape"),
            ],
            outputs=[io.Image.Output("image"), ARTWORK.Output("artwork"), io.Image.Output("score_plot")],
            has_intermediate_output=True,  # so that the editor hears of a cached result too
        )

    @classmethod
    def run(
        cls, studio: HostStudio, library: Any = None, regions: tuple = (), resume: Any = None, **inputs: Any
    ) -> io.NodeOutput:
        settings = read(core.CollageSettings, inputs)
        if settings.blend == "keep" and not settings.invert:
            settings = settings.but(invert=None)
        batches = {name: sockets.pictures(inputs.get(name)) for name in ("target", "guide", "background")}
        batches["shape"] = sockets.masks(inputs.get("shape"), inputs.get("invert_shape", False))
        batches["focus"] = sockets.masks(inputs.get("focus"))
        resumed, links = sockets.artworks(resume), {"library": library, "regions": regions, "resume": resume}

        def work() -> list[Collage]:
            make = partial(core.make_collage, library, settings, regions=regions)
            return [
                make(resume=earlier, studio=part, **dict(zip(batches, given, strict=True)))
                for part, earlier, *given in paired(studio, resumed, *batches.values())
            ]

        made = unless_resized(studio, cls.__name__, inputs | links, work)
        frames = paired(studio, made, resumed, *(batches[name] for name in ("target", "shape", "guide", "background")))
        sized = (replace(each.artwork, size=collage_size(settings, *given)) for _, each, *given in frames)
        artworks = Artworks(tuple(sized), resume and resume.edits)
        image = sockets.image([core.render_artwork(each, studio=studio.part(1, 1)) for each in artworks.each])
        plots = sockets.image([each.plot() for each in made])
        return io.NodeOutput(image, artworks, plots, ui=offer_to_editor(artworks))


NODES = [PatchLibrary, PromptRegions, CollageOptimizer]
