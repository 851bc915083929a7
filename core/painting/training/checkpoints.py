"""The file that a training keeps its artist in."""

from pathlib import Path

from torch import Tensor

from ...artwork import Medium
from ...files.writing import save
from ...runtime.errors import AtelierError
from ..artist import Artist, Provenance, artist_bytes, read_artist

_LENGTH = dict.fromkeys(("minutes", "steps", "batch", "crop"))  # settings that a resumed training may change


class CheckpointFile:
    """It replaces only a file that it has read or written itself. If another takes its name, it takes a new one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ours: tuple[int, ...] | None = None

    def resumed(self, medium: Medium, provenance: Provenance) -> tuple[Artist, dict[str, Tensor]] | None:
        """The artist and the optimiser's state of the same training, if it has begun."""
        if (stamp := self._stamp()) is None:
            return None
        earlier, state = read_artist(self.path)
        was = earlier.provenance
        assert was is not None
        # A shipped medium may have changed since the training began.
        same_medium = (
            earlier.medium.but(family=medium.family) == medium or was.shipped_medium == provenance.shipped_medium != ""
        )
        same_task = (was.training_list, was.settings | _LENGTH) == (
            provenance.training_list,
            provenance.settings | _LENGTH,
        )
        if not (same_medium and same_task):
            raise AtelierError(f"{self.path.name} holds an artist from another training: choose a new name.")
        self._ours = stamp
        return earlier, state

    def write(self, artist: Artist, state: dict[str, Tensor] | None) -> None:
        contents = artist_bytes(artist, state)
        self.path = save(contents, self.path, replace=self._ours is not None and self._stamp() == self._ours)
        self._ours = self._stamp()

    def _stamp(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
