"""The painting commands."""

import json
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch.distributed as distributed

from ...artwork import Medium
from ...files.artwork_file import load_artwork
from ...files.images import load_picture, save_picture
from ...painting.artist import Artist, choose_artist
from ...painting.decoding import decode
from ...painting.media import CLASSIC, DEFAULT_MEDIUM, MEDIA, medium_named
from ...painting.painter import paint
from ...painting.settings import DecodeSettings, PaintSettings
from ...painting.training.photographs import SAMPLE_SUFFIX, Photographs
from ...painting.training.run import train
from ...painting.training.settings import TrainSettings
from ...runtime import limits
from ...runtime.devices import pick_device
from ...runtime.errors import AtelierError
from ...runtime.studio import Preview
from ..arguments import (
    PICTURE,
    Commands,
    add_command,
    add_files,
    add_picture_and_artwork,
    add_result,
)
from ..options import path, read_settings
from ..outputs import Output
from ..results import Results, optional_picture, save_results
from ..terminal import TerminalStudio

_SAMPLE_SECONDS = 10


def _medium(name: str | Path) -> Medium:
    if isinstance(name, str) or not name.is_file():
        return medium_named(str(name))
    limits.at_most(name.stat().st_size, 2**16, f"bytes in {name}")
    try:
        values = json.loads(name.read_bytes())
        return medium_named(values.pop("based_on", DEFAULT_MEDIUM)).but(**values)
    except json.JSONDecodeError as error:
        raise AtelierError(f"{name} is not valid JSON at line {error.lineno}: {error.msg}.") from None
    except (ValueError, TypeError, AttributeError):
        raise AtelierError(f"{name} is not a JSON object of a medium's settings.") from None


def _artist(given: Namespace) -> Artist:
    name = given.artist or (given.medium if given.medium in MEDIA else DEFAULT_MEDIUM)
    return choose_artist(name, given.medium and _medium(given.medium))


def run_paint(given: Namespace, studio: TerminalStudio) -> Results:
    """Paint a photograph with brush strokes."""
    settings, artist, subject = read_settings(given, PaintSettings), _artist(given), load_picture(given.image)
    over = given.over and load_artwork(given.over)
    studio.compile()
    artwork = paint(
        subject,
        artist,
        settings,
        focus=optional_picture(given.focus),
        mask=optional_picture(given.mask),
        over=over,
        studio=studio,
    )
    return save_results(artwork, given, studio)


def run_decode(given: Namespace, studio: TerminalStudio) -> Results:
    """Recover the photograph that an artist sees in a painting."""
    settings = read_settings(given, DecodeSettings)
    save_picture(decode(load_picture(given.painting), _artist(given), settings, studio=studio), given.output)
    return {"output": str(given.output)}


def run_train(given: Namespace, studio: TerminalStudio) -> Results:
    """Invent a style from a folder of photographs. Run it again to resume; sample paintings go beside it."""
    settings, medium = read_settings(given, TrainSettings), _medium(given.medium)
    shown = -float(_SAMPLE_SECONDS)

    def keep_sample(preview: Preview) -> None:
        nonlocal shown
        if time.monotonic() - shown > _SAMPLE_SECONDS:
            save_picture(preview(), given.output.with_suffix(SAMPLE_SUFFIX))
            shown = time.monotonic()

    with _process_group(studio) as rank:
        studio.on_preview = None if rank else keep_sample
        photographs = Photographs.from_folder(given.photo_dir, studio=studio)
        studio.compile()
        artist = train(photographs, medium, given.output, settings, studio=studio)
    assert artist.provenance is not None
    return None if rank else {"output": str(given.output), "steps": artist.provenance.steps}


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


def register(commands: Commands) -> None:
    one = add_command(commands, run_paint, PaintSettings, "image")
    add_picture_and_artwork(one)
    add_files(one, focus="White where strokes should be finer.", mask="Black where nothing is painted.")
    add_files(one, over="An artwork to paint over.")
    _add_artist(one)

    one = add_command(commands, run_decode, DecodeSettings, "painting")
    add_result(one, PICTURE, "OUT.png")
    _add_artist(one)

    one = add_command(commands, run_train, TrainSettings, "photo_dir")
    add_result(one, Output(), "OUT.safetensors")
    _add_medium(one, DEFAULT_MEDIUM)


def _name_or_path(text: str) -> str | Path:
    name = text.strip().lower()
    return name if name in (*MEDIA, CLASSIC) else path(text)


def _add_medium(one: ArgumentParser, default: str | None = None) -> None:
    about = f"{', '.join(MEDIA)}, or a JSON file of a medium's settings."
    one.add_argument("--medium", type=_name_or_path, default=default, metavar="NAME|JSON", help=about)


def _add_artist(one: ArgumentParser) -> None:
    _add_medium(one)
    about = f"A shipped artist, a trained one's file, or {CLASSIC}. Follows --medium."
    one.add_argument("--artist", type=_name_or_path, metavar="NAME|PATH", help=about)
