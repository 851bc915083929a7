"""The files that a command writes, checked before it starts, so that a slip costs no work and no original."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files.writing import check_writable
from ..runtime.errors import AtelierError
from .options import path


@dataclass(frozen=True)
class Output:
    check_name: Callable[[Path], object] | None = None
    folder: bool = False
    replaces: bool = True  # False where an existing file makes it take another name


def add_output(parser: ArgumentParser, kind: Output, *flags: str, **fields: Any) -> None:
    name = parser.add_argument(*flags, type=path, **fields).dest
    parser.set_defaults(outputs=(parser.get_default("outputs") or {}) | {name: kind})


def check_outputs(given: Namespace) -> None:
    values = vars(given)
    outputs: dict[str, Output] = {name: kind for name, kind in given.outputs.items() if values[name]}
    others = [value for name, value in values.items() if name not in outputs]
    named = [each for value in others for each in (value if isinstance(value, list) else [value])]
    inputs = [each for each in named if isinstance(each, Path) and each.is_file()]
    for name, kind in outputs.items():
        file = values[name]
        if kind.check_name:
            kind.check_name(file)
        check_writable(file / "file" if kind.folder else file)
        if kind.replaces and file.is_file() and any(map(file.samefile, inputs)):
            raise AtelierError(f"{file} is also an input: choose another name for the output.")
        if any(values[other].resolve() == file.resolve() for other in outputs.keys() - {name}):
            raise AtelierError(f"{file} is named for two outputs: give each a name of its own.")
