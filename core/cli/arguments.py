"""The arguments that several commands share."""

from argparse import ArgumentParser
from enum import Enum, auto
from typing import Any

from ..runtime.settings import Settings
from .options import add_settings, path

Commands = Any  # what `add_subparsers` gives, whose type has no public name


class Output(Enum):
    """What an argument names that the command writes. `outputs.py` checks each before the job starts."""

    PICTURE = auto()
    EXPORT = auto()
    TIMELAPSE = auto()
    ARTWORK = auto()
    ARTIST = auto()
    FOLDER = auto()
    VIDEO = auto()  # or a folder of its frames


def add_command(
    commands: Commands, name: str, about: str, settings: type[Settings] | None, *inputs: str
) -> ArgumentParser:
    """A command with an option for each setting and a path for each input."""
    one = commands.add_parser(name, help=about, description=about)
    one.set_defaults(settings=settings)
    for each in inputs:
        one.add_argument(each, type=path, metavar=each.upper())
    if settings:
        add_settings(one, settings)
    if settings is None or "seed" not in settings.model_fields:
        one.add_argument("--seed", type=int, default=0, help="Seeds whatever in the job is random.")
    one.add_argument("--device", help="cpu, cuda, cuda:1 or mps. The default is the best one present.")
    add_folders(one, "--models", "A folder of CLIP and VGG files.")
    one.add_argument("--json", action="store_true", help="Print the results and the job's seconds as JSON.")
    return one


def add_subjects(one: ArgumentParser, metavar: str, *, several: bool) -> None:
    """Pictures or folders of them, for `batch.for_each_subject`."""
    one.add_argument("subjects", type=path, nargs="+" if several else 1, metavar=f"{metavar}|DIR")


def add_output(one: ArgumentParser, kind: Output, *flags: str, **fields: Any) -> None:
    name = one.add_argument(*flags, type=path, **fields).dest
    one.set_defaults(outputs=(one.get_default("outputs") or {}) | {name: kind})


def add_result(one: ArgumentParser, kind: Output, example: str) -> None:
    add_output(one, kind, "-o", "--output", required=True, metavar=example)


def add_picture_and_artwork(one: ArgumentParser, example: str = "OUT.png") -> None:
    add_result(one, Output.EXPORT, example)
    about = "Also save the artwork here. An existing file is never overwritten."
    add_output(one, Output.ARTWORK, "--artwork", metavar="PATH", help=about)


def add_files(one: ArgumentParser, **abouts: str) -> None:
    for name, about in abouts.items():
        one.add_argument(f"--{name}", type=path, metavar="PATH", help=about)


def add_folders(one: ArgumentParser, flag: str, about: str) -> None:
    one.add_argument(flag, type=path, action="append", default=[], metavar="DIR", help=about)
