"""The inspiration procedure's nodes, and Dirdist."""

from typing import Any

from comfy_api.latest import io, ui

from .. import core
from ..core.imagination.run import at_full_size, levels, textured
from ..core.imaging.pictures import from_image, size_of
from ..core.imaging.samples import SAMPLES, sample
from ..core.runtime.batches import paired
from . import sockets
from .base import Node, StoppableNode, invert_switch, number, read, widgets
from .resizing import unless_resized
from .sockets import INSPIRATIONS
from .studio import HostStudio


class StyleTransferImagination(StoppableNode):
    """Gives a subject the texture of another photograph. Paint the result for a new style."""

    aliases = ("style transfer", "texture", "neural style", "imagine")

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "inspiration",
            inputs=[
                io.Image.Input("subject", tooltip="The picture to imagine."),
                io.Image.Input("inspiration", tooltip="The texture to lend it. A batch gives a result for each."),
                INSPIRATIONS.Input("mix", optional=True, tooltip="More inspirations to blend in; the first weighs 1."),
                io.Mask.Input("mask", optional=True, tooltip="White where the inspiration applies."),
                invert_switch("mask"),
                *widgets(core.ImagineSettings),
            ],
            outputs=[io.Image.Output("image")],
        )

    @classmethod
    def run(cls, studio: HostStudio, subject: Any, inspiration: Any, mix: tuple = (), **inputs: Any) -> io.NodeOutput:
        settings, masks = (
            read(core.ImagineSettings, inputs),
            sockets.masks(inputs.get("mask"), inputs.get("invert_mask", False)),
        )
        more, weights = [picture for picture, _ in mix], [1.0, *(weight for _, weight in mix)]
        subjects = sockets.pictures(subject)

        def work() -> list[Any]:
            return [
                textured(picture, [first, *more], settings, weights, mask, part)
                for part, picture, first, mask in paired(studio, subjects, sockets.pictures(inspiration), masks)
            ]

        links = {"subject": subject, "inspiration": inspiration, "mix": mix}
        kept = unless_resized(studio, levels(size_of(subjects[0]), settings), inputs | links, work)
        made = [
            at_full_size(one, plain, settings, mask) for _, one, plain, mask in paired(studio, kept, subjects, masks)
        ]
        return io.NodeOutput(sockets.image(made))


class Inspiration(Node):
    """One more inspiration, with a weight, for StyleTransferImagination to blend in."""

    aliases = ("style transfer", "mix textures")

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "inspiration",
            inputs=[
                io.Image.Input("image", tooltip="A texture of any size. A batch shares the weight."),
                number("weight", 0, 100, default=1.0, tooltip="The first inspiration weighs 1."),
                INSPIRATIONS.Input("mix", optional=True, tooltip="Another Inspiration node, to chain them."),
            ],
            outputs=[INSPIRATIONS.Output("mix")],
        )

    @classmethod
    def run(cls, _: HostStudio, image: Any, weight: float, mix: tuple = ()) -> io.NodeOutput:
        return io.NodeOutput((*mix, (sockets.batch(image), weight)))


class Dirdist(Node):
    """Measures how differently two pictures run, from 0 to 1, whatever their colours and contrast."""

    aliases = ("compare directions", "direction field")

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls.schema(
            "inspiration",
            inputs=[
                io.Image.Input("first", tooltip="A picture or a batch."),
                io.Image.Input("second", tooltip="Resized to the first. One picture, or a batch as long."),
            ],
            outputs=[
                io.Float.Output("distance", is_output_list=True, tooltip="One for each pair."),
                io.Mask.Output("map", tooltip="White where the directions differ."),
                io.Image.Output("fields", tooltip="Both direction fields, side by side."),
            ],
            is_output_node=True,
        )

    @classmethod
    def run(cls, studio: HostStudio, first: Any, second: Any) -> io.NodeOutput:
        found = core.compare(sockets.batch(first), sockets.batch(second), studio=studio)
        assert found.fields is not None
        text = ", ".join(f"{distance:.4f}" for distance in found.distances)
        return io.NodeOutput(found.distances, found.map[:, 0], sockets.image([found.fields]), ui=ui.PreviewText(text))


class SamplePhotograph(Node):
    """A freely licensed photograph to try things on. Load Image takes its place for your own."""

    aliases = ("example image", "test photo")

    @classmethod
    def define_schema(cls) -> io.Schema:
        choice = io.Combo.Input("name", list(SAMPLES), tooltip="The last four suit being inspirations.")
        return cls.schema("inspiration", inputs=[choice], outputs=[io.Image.Output("image")])

    @classmethod
    def run(cls, _: HostStudio, name: str) -> io.NodeOutput:
        return io.NodeOutput(sockets.image([from_image(sample(name))]))


NODES = [StyleTransferImagination, Inspiration, Dirdist, SamplePhotograph]
