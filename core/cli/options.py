"""Command-line options, generated from settings."""

import os
import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Literal, NoReturn, get_args, get_origin

from ..runtime.errors import AtelierError
from ..runtime.settings import S, Settings


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AtelierError(f"{message} (see {self.prog} --help)")


def path(text: str) -> Path:
    """A path as it gets pasted: perhaps in quotes, perhaps with a space after it."""
    if Path(text).exists():
        return Path(text)
    bare = re.sub(r"""^["'“‘](.*)["'”’]$""", r"\1", text.strip().lstrip("\u202a"))  # Windows copies that mark too
    return Path(os.path.expanduser(bare.strip()))  # noqa: PTH111, since Path's own fails on a name like ~draft.png


def add_settings(parser: ArgumentParser, settings: type[Settings]) -> None:
    for name, field in settings.model_fields.items():
        flag, kind = "--" + name.replace("_", "-"), field.annotation
        about = f"{field.description} (default: {field.default!r})"
        if kind is bool:
            parser.add_argument(flag, action=BooleanOptionalAction, default=field.default, help=about)
        elif get_origin(kind) is Literal:
            parser.add_argument(flag, choices=get_args(kind), default=field.default, help=about)
        else:
            parse = int if kind is int else float if kind is float else str
            parser.add_argument(flag, type=parse, default=field.default, help=about, metavar=name[0].upper())


def read_settings(given: Namespace, settings: type[S]) -> S:
    return settings(**{name: getattr(given, name) for name in settings.model_fields})
