"""The files that a command writes, checked before it starts, so that a slip costs no work and no original."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..export.formats import FORMATS
from ..files.artwork_file import SUFFIX
from ..files.container import holds_work
from ..files.images import SUFFIXES
from ..files.writing import check_writable
from ..runtime.errors import AtelierError
from .batch import is_batch
from .options import path


@dataclass(frozen=True)
class Output:
    check_name: Callable[[Path], object] | None = None  # of a picture or an export
    folder: bool = False
    replaces: bool = True  # False where an existing file makes it take another name


def add_output(parser: ArgumentParser, kind: Output, *flags: str, **fields: Any) -> None:
    name = parser.add_argument(*flags, type=path, **fields).dest
    parser.set_defaults(outputs=(parser.get_default("outputs") or {}) | {name: kind})


def check_outputs(given: Namespace) -> None:
    values = vars(given)
    outputs: dict[str, Output] = {name: kind for name, kind in given.outputs.items() if values[name]}
    for name, kind in outputs.items():
        file = values[name]
        if kind.folder or is_batch(given):
            _check_folder(file)
            continue
        if kind.check_name:
            kind.check_name(file)
        check_writable(file)
        if any(values[other].resolve() == file.resolve() for other in outputs.keys() - {name}):
            raise AtelierError(f"{file} is named for two outputs: give each a name of its own.")
        if not kind.replaces or file.suffix.lower() == SUFFIX or not file.is_file():
            continue
        if any(map(file.samefile, _inputs(given))):
            raise AtelierError(f"{file} is also an input: choose another name for the output.")
        if kind.check_name and holds_work(file):
            raise AtelierError(f"{file} holds an artwork or an artist: choose another name for the output.")


def _check_folder(folder: Path) -> None:
    check_writable(folder / "file")
    if folder.suffix.lower() in {suffix for each in FORMATS for suffix in each.suffixes} and not folder.is_dir():
        raise AtelierError(f"This makes several files, so the output must be a folder, not {folder}.")


def _inputs(given: Namespace) -> Iterator[Path]:
    """The files that a command names, and the pictures in the folders that it names."""
    others = [value for name, value in vars(given).items() if name not in given.outputs]
    for each in (each for value in others for each in (value if isinstance(value, list) else [value])):
        if isinstance(each, Path) and each.is_dir():
            yield from (file for file in each.iterdir() if file.suffix.lower() in SUFFIXES and file.is_file())
        elif isinstance(each, Path) and each.is_file():
            yield each
