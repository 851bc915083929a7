"""Every command's arguments. Nothing here imports torch, so `--help` and a mistake are answered at once."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from fractions import Fraction
from pathlib import Path
from typing import get_args

from ..collage.library.settings import LibrarySettings
from ..collage.settings import CollageSettings
from ..export.settings import ExportSettings
from ..imagination.settings import ImagineSettings
from ..painting.media import CLASSIC, MEDIA, NEW
from ..painting.settings import DecodeSettings, PaintSettings, ReviseSettings, SheetSettings
from ..painting.training.settings import TrainSettings
from ..runtime.settings import british
from ..video.settings import AnimateSettings
from .arguments import (
    Commands,
    Output,
    add_command,
    add_files,
    add_folders,
    add_output,
    add_picture_and_artwork,
    add_result,
    add_subjects,
)
from .options import Parser, path

_SLOWEST, _FASTEST = 0.1, 240  # frames a second


def parser() -> ArgumentParser:
    root = Parser(prog="atelier", description="Paintings and collages made of marks.")
    commands = root.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for add in (_demo, _painting, _video, _imagination, _collage, _render):
        add(commands)
    return root


def _demo(commands: Commands) -> None:
    about = "Make a painting, an inspired painting and a collage from built-in samples. No file is overwritten."
    one = add_command(commands, "demo", about, None)
    add_result(one, Output.FOLDER, "DIR")
    one.add_argument("--size", type=int, default=1024, help="The long side in px.")


def _painting(commands: Commands) -> None:
    about = "Paint a photograph, or several, with brush strokes."
    one = add_command(commands, "paint", about, PaintSettings)
    add_subjects(one, "IMAGE", several=True)
    add_picture_and_artwork(one, "OUT.png|DIR")
    add_files(one, focus="White on what should be painted from close by.", mask="White where paint belongs.")
    add_files(one, imagination="The subject as `imagine` made it. Strokes follow its rhythm.")
    _add_materials(one)

    about = "Change a saved painting's light, relief, grain, ground or inks."
    one = add_command(commands, "revise", about, ReviseSettings, "painting")
    add_picture_and_artwork(one)

    about = "Recover the photograph that an artist sees in a painting."
    one = add_command(commands, "decode", about, DecodeSettings, "painting")
    add_result(one, Output.PICTURE, "OUT.png")
    _add_artist(one)

    about = "Paint a photograph small in every shipped style, as a labelled sheet."
    one = add_command(commands, "styles", about, SheetSettings, "image")
    add_result(one, Output.PICTURE, "OUT.png")

    about = "Invent a style, or train an artist in a medium. Run it again to resume; sample paintings go beside it."
    one = add_command(commands, "train", about, TrainSettings)
    one.add_argument("photo_dir", type=path, nargs="?", metavar="PHOTO_DIR", help="Without it, built-in ones are used.")
    add_result(one, Output.ARTIST, "OUT.safetensors")
    _add_medium(one, f"{NEW} invents one, and is the default unless you give photographs and no colours. Or ")
    either = one.add_mutually_exclusive_group()
    either.add_argument("--colours", default="", metavar="C", help="The style's colours, such as 'navy #fa0'.")
    either.add_argument("--palette", type=path, metavar="IMAGE", help="A picture to take its colours from.")
    about = "A shipped or trained artist whose weights a new training begins with."
    one.add_argument("--start", type=_name_or_path, metavar="NAME|PATH", help=about)


def _video(commands: Commands) -> None:
    about = "Paint a video, or a folder of frames, with strokes that move with the scene."
    one = add_command(commands, "animate", about, AnimateSettings)
    one.add_argument("video", type=path, metavar="VIDEO|DIR")
    add_result(one, Output.VIDEO, "OUT.mp4|DIR")
    about = "Frames a second for a folder of frames, such as 24, 29.97 or 30000/1001. A video keeps its own."
    one.add_argument("--fps", type=_frame_rate, default=Fraction(24), help=about)
    each = "One picture, or a video or a folder with one for each frame."
    add_files(
        one, focus=f"White on what should be painted from close by. {each}", mask=f"White where paint belongs. {each}"
    )
    _add_materials(one)


def _imagination(commands: Commands) -> None:
    about = "Give a subject, or each in a folder, the texture of an inspiration."
    one = add_command(commands, "imagine", about, ImagineSettings)
    add_subjects(one, "SUBJECT", several=False)
    add_result(one, Output.PICTURE, "OUT.png|DIR")
    one.add_argument("inspirations", type=path, nargs="+", metavar="INSPIRATION")
    one.add_argument("--weights", type=float, nargs="+", metavar="W", help="One for each inspiration.")
    add_files(one, mask="White where the inspiration applies.")

    about = "Print how differently two pictures run, from 0 to 1."
    one = add_command(commands, "dirdist", about, None, "first", "second")
    add_output(one, Output.PICTURE, "--map", metavar="PATH", help="Save the per-pixel map.")
    add_output(one, Output.PICTURE, "--fields", metavar="PATH", help="Save both direction fields.")


def _collage(commands: Commands) -> None:
    about = "Cut out a folder of pictures, and write each cut-out as a PNG. No file is overwritten."
    one = add_command(commands, "patches", about, LibrarySettings, "dir")
    add_result(one, Output.FOLDER, "OUTDIR")
    one.add_argument("--size", type=int, default=0, help="Each cut-out's long side in px. 0 keeps its own.")

    about = "Arrange cut-outs to show a prompt, a picture or a shape."
    one = add_command(commands, "collage", about, CollageSettings)
    add_picture_and_artwork(one)
    add_folders(one, "--patches", "A folder of cut-outs; may repeat.")
    one.add_argument(
        "--row", action="append", default=[], metavar="'A | B | C'", help="A row of regional prompts; may repeat."
    )
    cutting = LibrarySettings.model_fields
    methods = get_args(cutting["method"].annotation)
    one.add_argument("--method", choices=methods, default="auto", help=cutting["method"].description)
    one.add_argument("--border", type=float, default=0.0, metavar="B", help=cutting["border"].description)
    add_files(
        one,
        target="A picture to match.",
        guide="A doodle or any other picture, for the pose and the rough colours.",
        shape="A mask to fill, such as a word or a logo: white on black, or on transparency.",
        focus="A mask of features to draw finely and keep from the critic.",
        background="A picture to paste on.",
        resume="An artwork to go on with.",
    )


def _render(commands: Commands) -> None:
    about = "Take an artwork out as a print of any size, SVG, layered PSD, a plot or separations."
    one = add_command(commands, "render", about, ExportSettings, "artwork")
    add_result(one, Output.EXPORT, "OUT.png|.svg|.psd")
    either = one.add_mutually_exclusive_group()
    for name, about in (
        ("plotter", "Write an SVG for a pen plotter."),
        ("separations", "Also write a picture for each ink."),
    ):
        either.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=about)
    add_output(one, Output.TIMELAPSE, "--timelapse", metavar="PATH", help="Also save a timelapse, as .webp.")


def _name_or_path(text: str) -> str | Path:
    return british(text) if british(text) in (*MEDIA, CLASSIC, NEW) else path(text)


def _degrees_or_path(text: str) -> float | Path:
    number = re.fullmatch(r"([-+]?\d+(?:[.,]\d+)?) ?(?:°|deg(?:rees)?)?", british(text).replace("−", "-"))
    return float(number[1].replace(",", ".")) if number else path(text)


def _frame_rate(text: str) -> Fraction:
    number = re.fullmatch(r"(\d{1,9}(?:[.,]\d{1,20}|/[1-9]\d{0,8})?) ?(?:fps)?", british(text))
    if not number or not _SLOWEST <= (rate := Fraction(number[1].replace(",", "."))) <= _FASTEST:
        raise ArgumentTypeError(f"{text[:40]!r} is not a frame rate from {_SLOWEST} to {_FASTEST}")
    return rate


def _add_materials(one: ArgumentParser) -> None:
    add_files(one, over="An artwork to paint over.", paper="A scan of paper or canvas to paint on.")
    about = "Strokes run at this angle, anticlockwise from level, or follow this picture's lines."
    one.add_argument("--direction", type=_degrees_or_path, metavar="DEGREES|IMAGE", help=about)
    about = "A scan of your own brush marks, or a folder of them; may repeat."
    one.add_argument("--brush", type=path, action="append", default=[], metavar="FILE|DIR", help=about)
    _add_artist(one)


def _add_medium(one: ArgumentParser, also: str = "") -> None:
    about = f"{also}{', '.join(MEDIA)}, or a JSON file of a medium's settings."
    one.add_argument("--medium", type=_name_or_path, metavar="NAME|JSON", help=about)


def _add_artist(one: ArgumentParser) -> None:
    _add_medium(one)
    about = f"A shipped artist, a trained one's file, or {CLASSIC}. Follows --medium."
    one.add_argument("--artist", type=_name_or_path, metavar="NAME|PATH", help=about)
