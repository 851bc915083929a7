"""The video command."""

from argparse import Namespace
from pathlib import Path

from ...artwork import StrokeLayer
from ...files.writing import unused
from ...video.clip import Pictures
from ...video.run import animate
from ...video.settings import AnimateSettings
from ..batch import names_a_folder
from ..messages import tell
from ..options import read_settings
from ..results import Results
from ..terminal import TerminalStudio
from .painting import artist_and_materials


def run_animate(given: Namespace, studio: TerminalStudio) -> Results:
    from ...video import reading, writing  # whose PyAV would slow every other command's start

    def masks(name: str) -> Pictures | None:
        path: Path | None = getattr(given, name)
        return None if path is None else reading.read_footage(path, given.fps)

    settings, footage = read_settings(given, AnimateSettings), reading.read_footage(given.video, given.fps)
    artist, materials = artist_and_materials(given, settings)
    frames = animate(footage, artist, settings, focus=masks("focus"), mask=masks("mask"), studio=studio, **materials)
    studio.compile(StrokeLayer)
    studio.keeps_unfinished, output = True, given.output
    if not names_a_folder(output):
        return {"output": str(output), "frames": writing.write_video(frames, output, footage)}
    if (output / writing.frame_name(1)).exists():
        output = unused(output.resolve())
        tell(f"{given.output} holds other frames, so these go in {output}.")
    return {"output": str(output), "frames": writing.write_frames(frames, output)}
