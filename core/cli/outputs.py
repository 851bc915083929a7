"""The files that a command writes, checked before it starts, so that a slip costs no work and no original."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..export.formats import FORMATS, format_for
from ..files.artwork_file import SUFFIX
from ..files.container import holds_work
from ..files.images import SUFFIXES
from ..files.picture_formats import picture_format
from ..files.writing import check_writable
from ..runtime.errors import AtelierError
from ..video.formats import container_for
from .arguments import Output
from .batch import is_batch, names_a_folder

_CHECK_NAME: dict[Output, Callable[[Path], object]] = {
    Output.PICTURE: picture_format,
    Output.EXPORT: format_for,
    Output.TIMELAPSE: partial(format_for, name="timelapse"),
    Output.VIDEO: container_for,
}


def check_outputs(given: Namespace) -> None:
    values = vars(given)
    outputs: dict[str, Output] = {name: kind for name, kind in given.outputs.items() if values[name]}
    for name, kind in outputs.items():
        file = values[name]
        if kind is Output.FOLDER or is_batch(given) or (kind is Output.VIDEO and names_a_folder(file)):
            _check_folder(file, getattr(given, "subjects", []))
            continue
        if kind in _CHECK_NAME:
            _CHECK_NAME[kind](file)
        check_writable(file)
        if any(values[other].resolve() == file.resolve() for other in outputs.keys() - {name}):
            raise AtelierError(f"{file} is named for two outputs: give each a name of its own.")
        if kind is Output.ARTWORK or file.suffix.lower() == SUFFIX or not file.is_file():
            continue
        if any(map(file.samefile, _inputs(given))):
            raise AtelierError(f"{file} is also an input: choose another name for the output.")
        if kind is not Output.ARTIST and holds_work(file):
            raise AtelierError(f"{file} holds an artwork or an artist: choose another name for the output.")


def _check_folder(folder: Path, subjects: list[Path]) -> None:
    check_writable(folder / "file")
    if folder.suffix.lower() in {suffix for each in FORMATS for suffix in each.suffixes} and not folder.is_dir():
        cause = f"{subjects[0]} is a folder" if len(subjects) == 1 else "This makes several files"
        raise AtelierError(f"{cause}, so the output must be a folder, not {folder}.")


def _inputs(given: Namespace) -> Iterator[Path]:
    """The files that a command names, and the pictures in the folders that it names."""
    others = [value for name, value in vars(given).items() if name not in given.outputs]
    for each in (each for value in others for each in (value if isinstance(value, list) else [value])):
        if isinstance(each, Path) and each.is_dir():
            yield from (file for file in each.iterdir() if file.suffix.lower() in SUFFIXES and file.is_file())
        elif isinstance(each, Path) and each.is_file():
            yield each
