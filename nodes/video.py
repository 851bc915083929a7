"""The video node."""

from functools import partial
from typing import Any

import comfy.model_management as memory
from comfy_api.latest import io
from torch import Tensor

from .. import core
from ..core.artwork import StrokeLayer
from ..core.video.gathering import gathered
from ..core.video.raft import raft_flow
from . import sockets
from .base import StoppableNode, read
from .painting import artist_and_batches, brush_controls
from .studio import HostStudio


class VideoArtist(StoppableNode):
    """Paints a video's frames with brush strokes that move with the scene."""

    purpose, refines = "animate", (StrokeLayer,)
    aliases = ("video", "animate", "animation", "film", "rotoscope")

    @classmethod
    def define_schema(cls) -> io.Schema:
        flow = "A RAFT model from Load Optical Flow Model, in place of the built-in motion. It needs a GPU to be quick."
        inputs = [
            io.Image.Input("frames", tooltip="The video's frames in order, as Get Video Components gives them."),
            *brush_controls(core.AnimateSettings),
            io.Custom("OPTICAL_FLOW").Input("optical_flow", optional=True, tooltip=flow),
        ]
        return cls.schema("painting", inputs=inputs, outputs=[io.Image.Output("frames")])

    @classmethod
    def run(cls, studio: HostStudio, frames: Any, optical_flow: Any = None, **inputs: Any) -> io.NodeOutput:
        settings, frames = read(core.AnimateSettings, inputs), sockets.batch(frames)
        artist, batches = artist_and_batches(settings, inputs)
        given = {name: batch if name in ("focus", "mask") else _only(name, batch) for name, batch in batches.items()}
        flow = None if optical_flow is None else partial(_raft, optical_flow)
        painted = core.animate(frames, artist, settings, **given, flow=flow, studio=studio)
        return io.NodeOutput(gathered(painted, len(frames), transparent=frames.shape[1] == 4))


def _only(name: str, batch: Any) -> Any:
    if len(batch) > 1:
        raise core.AtelierError(f"A video takes one {name} for all its frames, not a batch of {len(batch)}.")
    return batch[0] if batch else None


def _raft(patcher: Any, before: Tensor, after: Tensor) -> Tensor:
    memory.load_models_gpu([patcher], force_full_load=True)  # each time, since making room may have unloaded it
    return raft_flow(patcher.model, before, after)


NODES = [VideoArtist]
