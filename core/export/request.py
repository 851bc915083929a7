"""What every format is given, and what it gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..artwork import Artwork
from ..files.writing import Contents
from ..runtime.studio import Studio
from .page import Page
from .settings import ExportSettings


@dataclass(frozen=True)
class Request:
    artwork: Artwork
    path: Path
    settings: ExportSettings
    studio: Studio
    text: Mapping[str, str] | None = None  # notes for a PNG to carry, such as a workflow

    @cached_property
    def page(self) -> Page:
        return Page.of(self.artwork, self.settings)


@dataclass(frozen=True)
class Product:
    contents: Contents
    extras: Iterable[tuple[str, Contents]] = ()  # more files, each by what follows the main one's stem in its name
    note: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
