"""The container of artworks and artists: safetensors, with a versioned JSON header. It can't run code."""

import os
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from .. import limits
from ..errors import AtelierError
from ..settings import Record, explained
from .writing import replacing

Header = TypeVar("Header", bound=Record)


class _Envelope(Record):
    kind: str
    version: int
    header: Any


def container_bytes(kind: str, version: int, header: Record, tensors: dict[str, Tensor]) -> bytes:
    envelope = _Envelope(kind=kind, version=version, header=header.model_dump(mode="json"))
    own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    data = safetensors.torch.save(own, {"atelier": envelope.model_dump_json()})
    limits.at_most(len(data), limits.FILE_BYTES, f"bytes in one {kind}")
    return data


def write_container(path: Path, kind: str, version: int, header: Record, tensors: dict[str, Tensor]) -> None:
    with replacing(path) as stream:
        stream.write(container_bytes(kind, version, header, tensors))


def read_container(path: Path, kind: str, version: int, header: type[Header]) -> tuple[Header, dict[str, Tensor]]:
    try:
        with path.open("rb") as stream:  # for the system's own account of a path that can't be read
            limits.at_most(stream.seek(0, os.SEEK_END), limits.FILE_BYTES, f"bytes in {path.name}")
        with safe_open(path, "pt") as file:
            with explained(f"{path.name} is not an Atelier {kind}"):
                envelope = _Envelope.model_validate_json((file.metadata() or {}).get("atelier", "{}"))
            if envelope.kind != kind:
                raise AtelierError(f"{path.name} is an Atelier {envelope.kind[:20]!r} file, not an {kind}.")
            if envelope.version != version:
                raise AtelierError(f"{path.name} has format version {envelope.version}: update Atelier to open it.")
            # Copied out of the mapped file, which may then be replaced.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise AtelierError(
            f"{path.name} is cut short, damaged or not an Atelier {kind} ({str(error)[:150]})."
        ) from None
    except OSError as error:
        raise AtelierError(f"Can't read {path}: {error.strerror or error}.") from None
    with explained(f"{path.name} is damaged"):
        return header.model_validate(envelope.header), tensors
