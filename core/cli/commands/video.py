"""The video command."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from torch import Tensor

from ...files.writing import unused
from ...runtime.errors import AtelierError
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
    studio.compile()
    studio.keeps_unfinished, output, made = True, given.output, 0

    def counted() -> Iterator[Tensor]:
        nonlocal made
        for frame in frames:
            made += 1
            yield frame

    try:
        if not names_a_folder(output):
            writing.write_video(counted(), output, footage)
        else:
            if (output / writing.frame_name(1)).exists():
                tell(f"{given.output} holds other frames, so these go in {(output := unused(output.resolve()))}.")
            writing.write_frames(counted(), output)
    except AtelierError as error:
        raise AtelierError(
            f"{error} The frames before that are in {output}." if made and output.exists() else str(error)
        ) from None
    return {"output": str(output), "frames": made}
