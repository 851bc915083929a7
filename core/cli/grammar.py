"""The command line's commands and options. Most options come from the jobs' settings."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from ..collage.library import LibrarySettings
from ..collage.settings import CollageSettings
from ..export import RenderSettings, check_name, check_timelapse_name
from ..files.images import image_format
from ..imagination import ImagineSettings
from ..painting.artist import CLASSIC
from ..painting.decoding import DecodeSettings
from ..painting.media import DEFAULT_MEDIUM, MEDIA
from ..painting.painter import PaintSettings
from ..painting.train_settings import TrainSettings
from ..settings import Settings
from ..timelapse import TimelapseSettings
from . import commands
from .commands import Results
from .options import Parser, add_settings, path
from .outputs import Output, add_output
from .terminal import TerminalStudio

_PICTURE, _EXPORT, _FOLDER = Output(image_format), Output(check_name), Output(folder=True)


def parser() -> ArgumentParser:
    root = Parser(prog="atelier", description="Paintings and collages made of marks.")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")

    def command(
        run: Callable[[Namespace, TerminalStudio], Results], settings: type[Settings] | None, *inputs: str
    ) -> ArgumentParser:
        one = subparsers.add_parser(run.__name__.removeprefix("run_"), help=run.__doc__, description=run.__doc__)
        one.set_defaults(run=run)
        for name in inputs:
            one.add_argument(name, type=path, metavar=name.upper())
        if settings:
            add_settings(one, settings)
        if settings is None or "seed" not in settings.model_fields:
            one.add_argument("--seed", type=int, default=0, help="Seeds whatever in the job is random.")
        one.add_argument("--device", help="cpu, cuda, cuda:1 or mps. The default is the best one present.")
        _folders(one, "--models", "A folder of CLIP and VGG files.")
        one.add_argument("--json", action="store_true", help="Print the results and the job's seconds as JSON.")
        return one

    one = command(commands.run_demo, None)
    _result(one, _FOLDER, "DIR")
    one.add_argument("--size", type=int, default=1024, help="The long side in px.")

    one = command(commands.run_paint, PaintSettings, "image")
    _picture_and_artwork(one)
    _files(one, focus="White where strokes should be finer.", mask="Black where nothing is painted.")
    _files(one, over="An artwork to paint over.")
    _artist(one)

    one = command(commands.run_decode, DecodeSettings, "painting")
    _result(one, _PICTURE, "OUT.png")
    _artist(one)

    one = command(commands.run_dirdist, None, "first", "second")
    add_output(one, _PICTURE, "--map", metavar="PATH", help="Save the per-pixel map.")
    add_output(one, _PICTURE, "--fields", metavar="PATH", help="Save both direction fields.")

    one = command(commands.run_imagine, ImagineSettings, "subject")
    _result(one, _PICTURE, "OUT.png")
    one.add_argument("inspirations", type=path, nargs="+", metavar="INSPIRATION")
    one.add_argument("--weights", type=float, nargs="+", metavar="W", help="One for each inspiration.")
    _files(one, mask="White where the inspiration applies.")

    one = command(commands.run_patches, LibrarySettings, "dir")
    _result(one, _FOLDER, "OUTDIR")
    one.add_argument("--size", type=int, default=0, help="Each cut-out's long side in px. 0 keeps its own.")

    one = command(commands.run_collage, CollageSettings)
    _picture_and_artwork(one)
    _folders(one, "--patches", "A folder of cut-outs; may repeat.")
    one.add_argument(
        "--row", action="append", default=[], metavar="'A | B | C'", help="A row of regional prompts; may repeat."
    )
    _files(one, target="A picture to match.", background="A picture to paste on.", resume="An artwork to go on with.")

    one = command(commands.run_render, RenderSettings, "artwork")
    _result(one, _EXPORT, "OUT.png|.svg|.psd")
    add_output(
        one, Output(check_timelapse_name), "--timelapse", metavar="PATH", help="Also save a timelapse, as .webp."
    )
    one.add_argument("--frames", type=int, default=TimelapseSettings().frames, help="Frames in the timelapse.")

    one = command(commands.run_train, TrainSettings, "photo_dir")
    _result(one, Output(), "OUT.safetensors")
    _medium(one, DEFAULT_MEDIUM)
    return root


def _result(one: ArgumentParser, kind: Output, example: str) -> None:
    add_output(one, kind, "-o", "--output", required=True, metavar=example)


def _picture_and_artwork(one: ArgumentParser) -> None:
    _result(one, _EXPORT, "OUT.png")
    about = "Also save the artwork here. An existing file is never overwritten."
    add_output(one, Output(replaces=False), "--artwork", metavar="PATH", help=about)


def _files(one: ArgumentParser, **abouts: str) -> None:
    for name, about in abouts.items():
        one.add_argument(f"--{name}", type=path, metavar="PATH", help=about)


def _folders(one: ArgumentParser, flag: str, about: str) -> None:
    one.add_argument(flag, type=path, action="append", default=[], metavar="DIR", help=about)


def _name_or_path(text: str) -> str | Path:
    name = text.strip().lower()
    return name if name in (*MEDIA, CLASSIC) else path(text)


def _medium(one: ArgumentParser, default: str | None = None) -> None:
    about = f"{', '.join(MEDIA)}, or a JSON file of a medium's settings."
    one.add_argument("--medium", type=_name_or_path, default=default, metavar="NAME|JSON", help=about)


def _artist(one: ArgumentParser) -> None:
    _medium(one)
    about = f"A shipped artist, a trained one's file, or {CLASSIC}. Follows --medium."
    one.add_argument("--artist", type=_name_or_path, metavar="NAME|PATH", help=about)
