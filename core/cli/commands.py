"""The commands. Each returns its results by name, the one to print first."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch.distributed as distributed
from torch import Tensor

from .. import limits
from ..artwork import Artwork
from ..collage.library import Library, LibrarySettings
from ..collage.optimizer import make_collage
from ..collage.regions import grid_regions
from ..collage.settings import CollageSettings
from ..comparison import compare
from ..errors import AtelierError
from ..export import RenderSettings, export_artwork, export_timelapse
from ..files.artwork_file import load_artwork, save_artwork
from ..files.images import load_picture, png_bytes, save_picture
from ..files.writing import save_new
from ..imagination import ImagineSettings, imagine
from ..medium import Medium
from ..painting.artist import Artist, choose_artist, load_artist
from ..painting.decoding import DecodeSettings, decode
from ..painting.media import DEFAULT_MEDIUM, MEDIA, medium_named
from ..painting.painter import PaintSettings, paint
from ..painting.photographs import SAMPLE_SUFFIX, Photographs
from ..painting.train_settings import TrainSettings
from ..painting.training import train
from ..pictures import from_image
from ..samples import sample
from ..studio import Preview, pick_device
from ..timelapse import TimelapseSettings
from .options import read_settings
from .terminal import TerminalStudio

Results = dict[str, Any] | None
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


def _optional(file: Path | None) -> Tensor | None:
    return None if file is None else load_picture(file)


def _saved(artwork: Artwork, given: Namespace, studio: TerminalStudio) -> dict[str, Any]:
    kept = given.artwork and save_artwork(artwork, given.artwork)
    if kept != given.artwork:
        print(f"atelier: {given.artwork} holds other work, so this artwork is {kept}.", file=sys.stderr)
    export_artwork(artwork, given.output, studio=studio.part(1, 1))
    return {"output": str(given.output), "marks": len(artwork.layers[-1])} | ({"artwork": str(kept)} if kept else {})


def run_demo(given: Namespace, studio: TerminalStudio) -> Results:
    """Make a painting, an inspired painting and a collage from built-in samples."""
    common, oil = {"seed": given.seed, "size": given.size}, load_artist(DEFAULT_MEDIUM)
    studio.compile()

    def keep(artwork: Artwork, name: str) -> None:
        export_artwork(artwork, given.output / f"{name}.png", studio=studio.part(1, 1))

    keep(paint(from_image(sample("cat")), oil, PaintSettings(**common), studio=studio.part(0, 0.1)), "painting")
    subject, inspiration = from_image(sample("coffee")), from_image(sample("grass"))
    dream = imagine(
        subject, inspiration, ImagineSettings(seed=given.seed, effort="draft", scale=2), studio=studio.part(0.1, 0.25)
    )
    keep(paint(dream, oil, PaintSettings(**common), studio=studio.part(0.25, 0.35)), "inspired")
    keep(
        make_collage(None, CollageSettings(prompt="a rooster", **common), studio=studio.part(0.35, 1)).artwork,
        "collage",
    )
    return {"output": str(given.output)}


def run_paint(given: Namespace, studio: TerminalStudio) -> Results:
    """Paint a photograph with brush strokes."""
    settings, artist, subject = read_settings(given, PaintSettings), _artist(given), load_picture(given.image)
    over = given.over and load_artwork(given.over)
    studio.compile()
    artwork = paint(
        subject, artist, settings, focus=_optional(given.focus), mask=_optional(given.mask), over=over, studio=studio
    )
    return _saved(artwork, given, studio)


def run_decode(given: Namespace, studio: TerminalStudio) -> Results:
    """Recover the photograph that an artist sees in a painting."""
    settings = read_settings(given, DecodeSettings)
    save_picture(decode(load_picture(given.painting), _artist(given), settings, studio=studio), given.output)
    return {"output": str(given.output)}


def run_dirdist(given: Namespace, studio: TerminalStudio) -> Results:
    """Print how differently two pictures run, from 0 to 1."""
    found = compare(load_picture(given.first), load_picture(given.second), draw=bool(given.fields), studio=studio)
    for picture, file in ((found.map, given.map), (found.fields, given.fields)):
        if file and picture is not None:
            save_picture(picture, file)
    return {"distance": round(found.distances[0], 6)}


def run_imagine(given: Namespace, studio: TerminalStudio) -> Results:
    """Give a subject the texture of an inspiration."""
    subject, inspirations = load_picture(given.subject), [load_picture(file) for file in given.inspirations]
    settings = read_settings(given, ImagineSettings)
    picture = imagine(subject, inspirations, settings, weights=given.weights, mask=_optional(given.mask), studio=studio)
    save_picture(picture, given.output)
    return {"output": str(given.output)}


def run_patches(given: Namespace, studio: TerminalStudio) -> Results:
    """Cut out a folder of pictures, and write each cut-out as a PNG. No file is overwritten."""
    limits.at_most(abs(given.size), limits.SIDE, "pixels on the long side")
    library = Library.from_folder(given.dir, read_settings(given, LibrarySettings), studio=studio)
    for cutout in library.cutouts:
        image = cutout.thumbnail(given.size) if given.size > 0 else cutout.image
        save_new(png_bytes(image), given.output / f"{cutout.name}.png")
    return {"output": str(given.output), "cutouts": len(library.cutouts)}


def run_collage(given: Namespace, studio: TerminalStudio) -> Results:
    """Arrange cut-outs to show a prompt or a picture."""
    settings = read_settings(given, CollageSettings)
    libraries = [Library.from_folder(folder, studio=studio.part(0, 0)) for folder in given.patches]
    target, background = _optional(given.target), _optional(given.background)
    studio.compile()
    made = make_collage(
        Library.merged(libraries) if libraries else None, settings, regions=grid_regions("\n".join(given.row)),
        target=target, background=background, resume=given.resume and load_artwork(given.resume), studio=studio,
    )  # fmt: skip
    return _saved(made.artwork, given, studio) | {"score": made.scores[-1] if made.scores else None}


def run_render(given: Namespace, studio: TerminalStudio) -> Results:
    """Take an artwork out as a picture of any size, SVG or layered PSD."""
    settings, artwork = read_settings(given, RenderSettings), load_artwork(given.artwork)
    film = TimelapseSettings(frames=given.frames)
    studio.compile()
    export_artwork(artwork, given.output, settings, studio=studio)
    if given.timelapse:
        side = min(max(settings.size or film.size, 2), 1920)
        export_timelapse(artwork, given.timelapse, film.but(size=side), studio=studio)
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
