"""The arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from ..export.formats import format_for
from ..files.picture_formats import picture_format
from ..runtime.settings import Settings
from .options import add_settings, path
from .outputs import Output, add_output
from .results import Results
from .terminal import TerminalStudio

PICTURE, EXPORT, FOLDER = Output(picture_format), Output(format_for), Output(folder=True)


Commands = Any  # what `add_subparsers` gives, whose type has no public name


def add_command(
    commands: Commands,
    run: Callable[[Namespace, TerminalStudio], Results],
    settings: type[Settings] | None,
    *inputs: str,
) -> ArgumentParser:
    """A command named after `run`, with an option for each setting and a path for each input."""
    one = commands.add_parser(run.__name__.removeprefix("run_"), help=run.__doc__, description=run.__doc__)
    one.set_defaults(run=run)
    for name in inputs:
        one.add_argument(name, type=path, metavar=name.upper())
    if settings:
        add_settings(one, settings)
    if settings is None or "seed" not in settings.model_fields:
        one.add_argument("--seed", type=int, default=0, help="Seeds whatever in the job is random.")
    one.add_argument("--device", help="cpu, cuda, cuda:1 or mps. The default is the best one present.")
    add_folders(one, "--models", "A folder of CLIP and VGG files.")
    one.add_argument("--json", action="store_true", help="Print the results and the job's seconds as JSON.")
    return one


def add_result(one: ArgumentParser, kind: Output, example: str) -> None:
    add_output(one, kind, "-o", "--output", required=True, metavar=example)


def add_picture_and_artwork(one: ArgumentParser) -> None:
    add_result(one, EXPORT, "OUT.png")
    about = "Also save the artwork here. An existing file is never overwritten."
    add_output(one, Output(replaces=False), "--artwork", metavar="PATH", help=about)


def add_files(one: ArgumentParser, **abouts: str) -> None:
    for name, about in abouts.items():
        one.add_argument(f"--{name}", type=path, metavar="PATH", help=about)


def add_folders(one: ArgumentParser, flag: str, about: str) -> None:
    one.add_argument(flag, type=path, action="append", default=[], metavar="DIR", help=about)
