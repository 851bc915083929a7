"""How a job takes several batches at once."""

from collections.abc import Iterator, Sequence
from typing import Any

from .errors import AtelierError
from .studio import Studio


def paired(studio: Studio, *batches: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """A share of the studio and one item of each batch. A batch of one repeats; an empty one gives None."""
    count = max(1, *map(len, batches))
    if unequal := {len(each) for each in batches} - {0, 1, count}:
        raise AtelierError(
            f"Batches of {count} and {unequal.pop()} don't pair up: make them equal, or one of them single."
        )
    for index in range(count):
        items = (each[index % len(each)] if each else None for each in batches)
        yield studio.part(index / count, (index + 1) / count), *items
