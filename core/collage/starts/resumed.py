"""Patches go on from where they were left."""

from torch import Tensor

from ...artwork import PatchLayer


def resumed_start(earlier: PatchLayer, patches: Tensor, sources: Tensor) -> None:
    """Put the earlier patches in the first rows of every individual."""
    patches[:, : len(earlier)], sources[:, : len(earlier)] = earlier.patches, earlier.sources
