"""The collage editor's state: the artist's changes to one snapshot of an artwork.

A snapshot is an artwork file named by its content, so edits can never meet another artwork's patches.
"""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import torch
from pydantic import Field

from ...artwork import Artwork, Patch, PatchLayer
from ...files.artwork_file import SUFFIX, artwork_bytes, load_artwork
from ...files.writing import replacing
from ...runtime import limits
from ...runtime.errors import AtelierError
from ...runtime.settings import Record, explained

_SNAPSHOT = r"[0-9a-f]{32}" + re.escape(SUFFIX)
_Number = Annotated[float, Field(ge=-1e5, le=1e5)]
_Multiplier = Annotated[float, Field(ge=0, le=16)]


class PatchEdit(Record):
    """What is given replaces the patch's own. The names are `Patch`'s columns."""

    x: _Number | None = None
    y: _Number | None = None
    angle: _Number | None = None
    size: Annotated[float, Field(ge=1e-4, le=8)] | None = None
    squeeze: Annotated[float, Field(ge=-3, le=3)] | None = None
    shear: Annotated[float, Field(ge=-8, le=8)] | None = None
    red: _Multiplier | None = None
    green: _Multiplier | None = None
    blue: _Multiplier | None = None
    hue: _Number | None = None
    saturation: _Multiplier | None = None
    order: _Number | None = None
    source: Annotated[int, Field(ge=0)] | None = None
    pinned: bool | None = None
    deleted: bool = False


COLUMNS = tuple(PatchEdit.model_fields)[: Patch.COLUMNS]
_NEW_PATCH = (0.5, 0.5, 0.0, 0.1, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0)


class Edits(Record):
    version: Literal[1]
    snapshot: Annotated[str, Field(pattern=f"^{_SNAPSHOT}$")]
    changed: dict[Annotated[int, Field(ge=0)], PatchEdit] = Field(default={}, max_length=limits.PATCHES)  # by row
    added: tuple[PatchEdit, ...] = Field(default=(), max_length=limits.PATCHES)


def parse_edits(text: str) -> Edits | None:
    """None for an editor that holds no snapshot yet."""
    limits.at_most(len(text), limits.EDIT_BYTES, "characters of editor state")
    if not text.strip():
        return None
    with explained("The editor's state can't be read"):
        return Edits.model_validate_json(text)


def editable(artwork: Artwork) -> tuple[int, PatchLayer]:
    """The topmost layer of patches, and its place."""
    for index, layer in reversed(list(enumerate(artwork.layers))):
        if isinstance(layer, PatchLayer):
            return index, layer
    raise AtelierError("This artwork has no patches to edit.")


def apply_edits(artwork: Artwork, edits: Edits) -> Artwork:
    index, layer = editable(artwork)
    if max(edits.changed, default=-1) >= len(layer):
        raise AtelierError(f"The edits change patch {max(edits.changed)}, but the snapshot has only {len(layer)}.")
    rows = list(zip(layer.patches.tolist(), layer.sources.tolist(), layer.pinned.tolist(), strict=True))
    changes = [edits.changed.get(row) for row in range(len(rows))] + list(edits.added)
    kept = []
    for (numbers, source, pinned), edit in zip(
        rows + [(_NEW_PATCH, 0, False)] * len(edits.added), changes, strict=True
    ):
        given = edit.model_dump(exclude_none=True) if edit else {}
        if given.get("source", source) >= len(layer.cutouts):
            raise AtelierError(
                f"The edits use cut-out {given.get('source', source)}, but the snapshot has {len(layer.cutouts)}."
            )
        if not given.get("deleted"):
            numbers = [given.get(name, number) for name, number in zip(COLUMNS, numbers, strict=True)]
            kept.append((numbers, given.get("source", source), given.get("pinned", pinned)))
    limits.at_most(len(kept), limits.PATCHES, "patches")
    edited = replace(
        layer,
        patches=torch.tensor([row[0] for row in kept], dtype=torch.float32).view(-1, Patch.COLUMNS),
        sources=torch.tensor([row[1] for row in kept], dtype=torch.int64),
        pinned=torch.tensor([row[2] for row in kept], dtype=torch.bool),
    )
    return replace(artwork, layers=(*artwork.layers[:index], edited, *artwork.layers[index + 1 :]))


def take_snapshot(artwork: Artwork, folder: Path) -> str:
    return store_snapshot(artwork_bytes(artwork), folder)


def snapshot_path(name: str, folder: Path) -> Path:
    if not re.fullmatch(_SNAPSHOT, name):
        raise AtelierError(f"{name[:60]!r} is not a snapshot's name.")
    if not (folder / name).is_file():
        raise AtelierError(
            f"The snapshot {folder.name}/{name} is missing from the input folder: put it back to use the edits."
        )
    return folder / name


def open_snapshot(name: str, folder: Path) -> Artwork:
    path = snapshot_path(name, folder)
    artwork = load_artwork(path)
    if digest(path.read_bytes()) + SUFFIX != name:
        raise AtelierError(f"The snapshot {name} has been changed, so the edits no longer belong to it.")
    return artwork


def store_snapshot(data: bytes, folder: Path) -> str:
    name = digest(data) + SUFFIX
    with replacing(folder / name) as stream:
        stream.write(data)
    return name


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
