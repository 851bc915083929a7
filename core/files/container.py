"""The container of artworks and artists: safetensors, with a versioned JSON header. It can't run code."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.settings import Record, explained

# Changes a file's header and tensors, in place, from one version's layout to the next one's.
Migration = Callable[[Any, dict[str, Tensor]], None]


class _Envelope(Record):
    kind: str
    version: int = Field(ge=1)
    header: Any


@dataclass(frozen=True)
class Container[Header: Record]:
    """One kind of file. Its version is one more than its number of migrations, so each older one opens."""

    kind: str
    header: type[Header]
    migrations: tuple[Migration, ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def to_bytes(self, header: Header, tensors: dict[str, Tensor]) -> bytes:
        envelope = _Envelope(kind=self.kind, version=self.version, header=header.model_dump(mode="json"))
        with explained(f"This {self.kind} can't be saved"):  # rather than find that out when it is opened
            self.header.model_validate(envelope.header)
        own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
        data = safetensors.torch.save(own, {"atelier": envelope.model_dump_json()})
        limits.at_most(len(data), limits.FILE_BYTES, f"bytes in one {self.kind}")
        return data

    def read(self, path: Path) -> tuple[Header, dict[str, Tensor]]:
        envelope, tensors = self._opened(path)
        try:
            for migrate in self.migrations[envelope.version - 1 :]:
                migrate(envelope.header, tensors)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise AtelierError(f"{path.name} is damaged: it is not laid out as version {envelope.version}.") from None
        with explained(f"{path.name} is damaged"):
            return self.header.model_validate(envelope.header), tensors

    def _opened(self, path: Path) -> tuple[_Envelope, dict[str, Tensor]]:
        try:
            with path.open("rb") as stream:  # for the system's own account of a path that can't be read
                limits.at_most(stream.seek(0, os.SEEK_END), limits.FILE_BYTES, f"bytes in {path.name}")
            with safe_open(path, "pt") as file:
                with explained(f"{path.name} is not an Atelier {self.kind}"):
                    envelope = _Envelope.model_validate_json((file.metadata() or {}).get("atelier", "{}"))
                if envelope.kind != self.kind:
                    raise AtelierError(f"{path.name} is an Atelier {envelope.kind[:20]!r} file, not an {self.kind}.")
                if envelope.version > self.version:
                    raise AtelierError(f"{path.name} has format version {envelope.version}: update Atelier to open it.")
                # Copied out of the mapped file, which may then be replaced.
                return envelope, {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise AtelierError(
                f"{path.name} is cut short, damaged or not an Atelier {self.kind} ({str(error)[:150]})."
            ) from None
        except OSError as error:
            raise AtelierError(f"Can't read {path}: {error.strerror or error}.") from None


def holds_work(path: Path) -> bool:
    """Whether a file is an artwork or an artist, whatever its name says."""
    with suppress(SafetensorError, OSError), safe_open(path, "pt") as file:
        return "atelier" in (file.metadata() or {})
    return False
