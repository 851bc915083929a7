"""The training command."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch.distributed as distributed

from ...artwork import StrokeLayer
from ...files.images import load_picture, save_picture
from ...painting.artist import load_artist
from ...painting.palettes import palette_of
from ...painting.training.invention import PALETTE_COLOURS, medium_by_name, medium_to_train
from ...painting.training.photographs import SAMPLE_SUFFIX, Photographs
from ...painting.training.run import train
from ...painting.training.settings import TrainSettings
from ...runtime.devices import pick_device
from ...runtime.studio import Preview
from ..options import read_settings
from ..results import Results
from ..terminal import TerminalStudio
from .painting import read_medium

_SAMPLE_SECONDS = 10


def run_train(given: Namespace, studio: TerminalStudio) -> Results:
    settings, start = read_settings(given, TrainSettings), given.start and load_artist(given.start)
    colours = palette_of(load_picture(given.palette), PALETTE_COLOURS) if given.palette else given.colours
    in_a_file = isinstance(given.medium, Path)
    medium = read_medium(given.medium) if in_a_file else medium_by_name(given.medium, colours, bool(given.photo_dir))
    medium, parent = medium_to_train(medium, colours, settings.seed)
    shown = -float(_SAMPLE_SECONDS)

    def keep_sample(preview: Preview) -> None:
        nonlocal shown
        if time.monotonic() - shown > _SAMPLE_SECONDS:
            save_picture(preview(), given.output.with_suffix(SAMPLE_SUFFIX))
            shown = time.monotonic()

    with _process_group(studio) as rank:
        studio.on_preview = None if rank else keep_sample
        photographs = (
            Photographs.from_folder(given.photo_dir, studio=studio) if given.photo_dir else Photographs.built_in()
        )
        studio.compile(StrokeLayer)
        artist = train(photographs, medium, given.output, settings, start=start or parent, studio=studio)
    assert artist.provenance is not None
    return None if rank else {"output": str(artist.file), "steps": artist.provenance.steps}


@contextmanager
def _process_group(studio: TerminalStudio) -> Iterator[int]:
    """Joins the other processes under `torchrun`, and gives this one's rank."""
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        yield 0
        return
    if studio.device.type == "cuda":
        studio.device = pick_device(f"cuda:{distributed.get_node_local_rank()}")
    distributed.init_process_group("nccl" if studio.device.type == "cuda" else "gloo")
    try:
        yield distributed.get_rank()
    finally:
        distributed.destroy_process_group()
