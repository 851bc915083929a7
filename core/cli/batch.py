"""Runs a command on many pictures: once loaded, past any that fail, and skipping those already made.

Each PNG made carries its recipe: a digest of its subject, its settings and the other files that went into it.
"""

import hashlib
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..files.artwork_file import SUFFIX
from ..files.images import list_images, read_text
from ..files.writing import unused
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.studio import Studio
from .messages import tell

_RECIPE = "Atelier recipe"
# Arguments that say where and how a command runs, not what it makes.
_NOT_IN_A_RECIPE = {"settings", "outputs", "output", "artwork", "subjects", "subject", "device", "models", "json"}

Make = Callable[[Namespace, Studio], dict[str, Any]]


def names_a_folder(output: Path) -> bool:
    return output.is_dir() or not output.suffix


def is_batch(given: Namespace) -> bool:
    """Whether the output is a folder of pictures. A shell pattern that matches just one file makes no difference."""
    subjects = getattr(given, "subjects", [])
    into_a_folder = subjects and names_a_folder(given.output)
    return bool(into_a_folder) or len(subjects) > 1 or any(subject.is_dir() for subject in subjects)


def for_each_subject(given: Namespace, studio: Studio, make: Make) -> dict[str, Any]:
    """Call `make` with arguments that name one `subject`, and its own `output` and `artwork`."""
    if not is_batch(given):
        return make(Namespace(**vars(given), subject=given.subjects[0]), studio)
    failed: dict[str, str] = {}
    subjects, settings, earlier = _subjects(given, failed), _settings(given), _made_before(given.output)
    made, skipped = [], []
    for number, subject in enumerate(subjects):
        try:
            text = {_RECIPE: job(_recipe)(subject, settings)}
            if (found := earlier.get(text[_RECIPE])) and _has_its_artwork(found, given):
                skipped.append(str(found))
                continue
            here = studio.part(number / len(subjects), (number + 1) / len(subjects))
            made.append(job(make)(_for_one(given, subject, text), here)["output"])
        except AtelierError as error:
            failed[str(subject)] = str(error) if subject.name in str(error) else f"{subject.name}: {error}"
    tell(f"Made {len(made)}, and skipped {len(skipped)} that had been made before.")
    return {"output": str(given.output), "made": made, "skipped": skipped, "failed": failed}


def saving(given: Namespace) -> dict[str, Any]:
    """How to save a command's output. In a batch the user didn't name the file, so it replaces nothing."""
    text = getattr(given, "text", None)
    return {"text": text, "replace": text is None}


def _subjects(given: Namespace, failed: dict[str, str]) -> list[Path]:
    subjects: list[Path] = []
    for each in given.subjects:
        try:
            subjects += list_images(each) if each.is_dir() else [each]
        except AtelierError as error:
            failed[str(each)] = str(error)
    # Results that were saved among their subjects are not subjects the next time.
    ours = {file.resolve() for file in _made_before(given.output).values()}
    return list({each.resolve(): each for each in subjects if each.resolve() not in ours}.values())


def _for_one(given: Namespace, subject: Path, text: dict[str, str]) -> Namespace:
    output = unused(given.output / f"{subject.stem}.png")
    return Namespace(
        **vars(given) | {"subject": subject, "output": output, "artwork": _artwork(output, given), "text": text}
    )


def _artwork(picture: Path, given: Namespace) -> Path | None:
    folder = getattr(given, "artwork", None)
    return folder and folder / picture.with_suffix(SUFFIX).name


def _has_its_artwork(picture: Path, given: Namespace) -> bool:
    return (artwork := _artwork(picture, given)) is None or artwork.is_file()


def _made_before(folder: Path) -> dict[str, Path]:
    found = {}
    for file in sorted(folder.glob("*.png")):
        with suppress(AtelierError, KeyError):
            found[read_text(file)[_RECIPE]] = file
    return found


def _settings(given: Namespace) -> str:
    return ascii(
        {name: _contents(value) for name, value in sorted(vars(given).items()) if name not in _NOT_IN_A_RECIPE}
    )


def _recipe(subject: Path, settings: str) -> str:
    return hashlib.sha256(ascii((subject.name, _digest(subject), settings)).encode()).hexdigest()


def _contents(value: object) -> object:
    """An argument, with each file or folder standing for what is in it."""
    if isinstance(value, list):
        return [_contents(each) for each in value]
    if isinstance(value, Path) and value.is_dir():
        return [_digest(each) for each in sorted(value.iterdir()) if each.is_file()]
    return _digest(value) if isinstance(value, Path) and value.is_file() else value


def _digest(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()
