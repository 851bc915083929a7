"""The steps from each released version of a file to the next. docs/formats.md describes the versions."""

import hashlib
import json
from typing import Any

import torch.nn.functional as F
from torch import Tensor

# The shipped media of version 1, by the start of the SHA-256 of their settings.
_MEDIA_IN_1 = {
    "b896a0ef8a6e": "oil",
    "4345c404b141": "watercolour",
    "ed545ce03614": "ink",
    "a8e1462cf541": "dabs",
    "0e90aead24ce": "flat",
}
_POLISHING_IN_1 = 0.12  # the share of a finished training's time


def artwork_to_2(header: Any, tensors: dict[str, Tensor]) -> None:
    """Strokes gain a softness and an impasto, whose zeros look as before, and the artwork gains a resolution."""
    header["dpi"] = None
    for name, table in tensors.items():
        if name.endswith(".strokes") and table.dim() == 2:
            tensors[name] = F.pad(table, (0, 2))


def artist_to_2(header: Any, _: dict[str, Tensor]) -> None:
    """A medium has more settings, whose defaults paint as before. The provenance says more about the training."""
    medium, provenance = header["medium"], header["provenance"]
    name = _MEDIA_IN_1.get(hashlib.sha256(json.dumps(medium, sort_keys=True).encode()).hexdigest()[:12], "")
    medium["family"] = provenance["shipped_medium"] = name
    provenance["polishing_seconds"] = _POLISHING_IN_1 * provenance["seconds"] * provenance["finished"]
