"""Command-line options, generated from settings."""

import os
import re
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args, get_origin

from ..runtime.errors import AtelierError
from ..runtime.settings import Settings, british


class Parser(ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        return super().parse_known_args(list(map(_respelled, sys.argv[1:] if args is None else args)), namespace)

    def error(self, message: str) -> NoReturn:
        raise AtelierError(f"{message} (see {self.prog} --help)")


def _respelled(word: str) -> str:
    """`--color` for `--colour`. An option's value stays as it was typed."""
    return re.sub(r"^--[a-z-]+(?==|$)", lambda flag: british(flag[0]), word)


def path(text: str) -> Path:
    """A path as it gets pasted: perhaps in quotes, perhaps with a space after it."""
    if os.path.exists(text):  # noqa: PTH110, since Path's own fails on a name that is too long
        return Path(text)
    bare = re.sub(r"""^["'“‘](.*)["'”’]$""", r"\1", text.strip().lstrip("\u202a"))  # Windows copies that mark too
    return Path(os.path.expanduser(bare.strip()))  # noqa: PTH111, since Path's own fails on a name like ~draft.png


def add_settings(parser: ArgumentParser, settings: type[Settings]) -> None:
    for name, field in settings.model_fields.items():
        flag, kind = "--" + name.replace("_", "-"), field.annotation
        about = f"{field.description} (default: {field.default!r})"
        if kind in (bool, bool | None):
            parser.add_argument(flag, action=BooleanOptionalAction, default=field.default, help=about)
        elif get_origin(kind) is Literal:
            parser.add_argument(flag, type=british, choices=get_args(kind), default=field.default, help=about)
        else:
            parse = int if kind is int else float if kind is float else str
            parser.add_argument(flag, type=parse, default=field.default, help=about, metavar=name[0].upper())


def read_settings[S: Settings](given: Namespace, settings: type[S]) -> S:
    return settings(**{name: getattr(given, name) for name in settings.model_fields})
