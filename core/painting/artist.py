"""An artist: a medium, the network that paints in it, and the decoder that sees through it."""

from __future__ import annotations

import copy
import functools
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..artwork import Medium
from ..files import migrations
from ..files.container import Container
from ..runtime.errors import AtelierError
from ..runtime.initialising import without_weights
from ..runtime.jobs import job
from ..runtime.settings import Record, british
from ..runtime.studio import Studio
from .media import CLASSIC, DEFAULT_MEDIUM, MEDIA
from .networks import ArtistNetwork, Decoder

SHIPPED = Path(__file__).parents[2] / "weights"


class Provenance(Record):
    """How an artist came to be."""

    settings: dict[str, Any]
    photographs: int
    training_list: str  # SHA-256 of the photographs' own SHA-256 digests, sorted, one to a line
    steps: int = 0
    seconds: float = 0.0
    finished: bool = False
    polishing_seconds: float = 0.0  # of those seconds
    shipped_medium: str = ""  # the name of its medium, if that was a shipped one, unchanged
    started_from: Provenance | None = None  # of the artist whose weights it began with


class _Header(Record):
    medium: Medium
    provenance: Provenance


_CONTAINER = Container("artist", _Header, (migrations.artist_to_2,))


class Networks(nn.Module):
    def __init__(self) -> None:
        """Built empty, which leaves the process's random state alone."""
        super().__init__()
        with without_weights():
            self.artist, self.decoder = ArtistNetwork(), Decoder()


@dataclass(frozen=True, eq=False)
class Artist:
    medium: Medium
    networks: Networks | None = field(default=None, repr=False)  # None for the classic technique
    provenance: Provenance | None = None
    paints: bool = True  # False when only the decoder was trained, on the classic technique's paintings
    file: Path | None = None  # that it was read from or saved in

    def with_medium(self, medium: Medium) -> Artist:
        return replace(self, medium=medium)

    @job
    def on(self, studio: Studio) -> tuple[ArtistNetwork | None, Decoder | None]:
        """Frozen copies for one job. They are small, so nothing stays on the device afterwards."""
        if self.networks is None:
            return None, None
        networks = copy.deepcopy(self.networks).to(studio.device, studio.dtype)
        networks.to(memory_format=torch.channels_last)
        return networks.artist if self.paints else None, networks.decoder


def artist_bytes(artist: Artist, checkpoint: dict[str, Tensor] | None = None, *, compact: bool = False) -> bytes:
    """`checkpoint` holds what training needs in order to resume. `compact` halves the file, with 8-bit weights."""
    if artist.networks is None or artist.provenance is None:
        raise AtelierError("The classic technique has no weights to save.")
    tensors = {name: value.half() for name, value in artist.networks.state_dict().items()}
    if not all(value.isfinite().all() for value in tensors.values()):
        raise AtelierError("The training has diverged, so its weights are not saved: lower discriminator or realism.")
    for name in [name for name, value in tensors.items() if compact and value.dim() > 1]:
        rows = tensors[name].float()
        scale = rows.abs().amax(tuple(range(1, rows.dim())), keepdim=True).clamp(min=1e-9) / 127
        tensors[name], tensors[f"{name}.scale"] = (rows / scale).round().to(torch.int8), scale
    tensors |= {f"checkpoint.{name}": value for name, value in (checkpoint or {}).items()}
    return _CONTAINER.to_bytes(_Header(medium=artist.medium, provenance=artist.provenance), tensors)


@job
def read_artist(path: Path) -> tuple[Artist, dict[str, Tensor]]:
    """An artist, and its checkpoint if it has one."""
    header, tensors = _CONTAINER.read(path)
    names = [name for name in tensors if name.startswith("checkpoint.")]
    checkpoint = {name.removeprefix("checkpoint."): tensors.pop(name) for name in names}
    scales = {name: tensors.pop(f"{name}.scale").float() for name in list(tensors) if f"{name}.scale" in tensors}
    networks = Networks()
    try:
        weights = {name: value.float() * scales.get(name, 1) for name, value in tensors.items()}
        networks.load_state_dict(weights, assign=True)
    except RuntimeError:
        raise AtelierError(f"{path.name} is damaged: its weights don't fit an artist.") from None
    if not all(value.isfinite().all() for value in networks.parameters()):
        raise AtelierError(f"{path.name} is damaged: some of its weights are not numbers.")
    paints = not header.provenance.settings.get("classic", False)
    return Artist(header.medium, networks.requires_grad_(False), header.provenance, paints, path), checkpoint


def load_artist(name: str | Path) -> Artist:
    """A shipped artist by its medium's name, or a trained one by its path."""
    if isinstance(name, str) and british(name) in MEDIA:
        return _shipped(british(name))
    if not Path(name).is_file():
        raise AtelierError(f"There is no artist {str(name)!r}: give a file, or one of {', '.join(MEDIA)}.")
    return read_artist(Path(name))[0]


@functools.cache
def _shipped(name: str) -> Artist:
    """It paints in `MEDIA`'s medium, whose finish may have been tuned since it was trained."""
    return read_artist(SHIPPED / f"{name}.safetensors")[0].with_medium(MEDIA[name])


def choose_artist(name: str | Path | None = None, medium: Medium | None = None) -> Artist:
    """An artist by name or path, or the classic technique. A medium given overrides the artist's own.

    With no name, it is the shipped artist of the medium's family.
    """
    name = name or (medium.family if medium and medium.family in MEDIA else DEFAULT_MEDIUM)
    artist = Artist(MEDIA[DEFAULT_MEDIUM]) if name == CLASSIC else load_artist(name)
    return artist if medium is None else artist.with_medium(medium)
