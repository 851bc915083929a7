"""Keeps a node's optimised work, so that a change of its `size` alone costs only a render."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.runtime.cache import LruCache
from .studio import HostStudio

_KEPT = 16  # runs of a node. The host runs one for each item of a list.


class _Work(NamedTuple):
    size: int
    made: Any
    inputs: list[Any]  # watched or held, since another object could take an id


_kept = LruCache(_KEPT)


def unless_resized[T](studio: HostStudio, kind: object, inputs: dict[str, Any], make: Callable[[], T]) -> T:
    """What `make` gave for the same `kind` and inputs at another size, or else what it gives now.

    While an input is unchanged, the host hands over the very same object. Work is forgotten when the host drops one
    of them. If the size is the same too, the host means it to be done again.
    """
    size, others = inputs.get("size", 0), {name: each for name, each in inputs.items() if name != "size"}
    key = kind, frozenset((name, _identity(each)) for name, each in others.items())
    earlier = _kept.pop(key)
    made = earlier.made if earlier and earlier.size != size else make()
    if not studio.stopping():
        held = [_held(each, lambda _: _kept.pop(key)) for each in others.values()]
        _kept.get(key, lambda: _Work(size, made, held))
    return made


def _held(value: Any, when_dropped: Callable[[Any], Any]) -> Any:
    try:
        return weakref.ref(value, when_dropped)
    except TypeError:
        return value


def _identity(value: Any) -> object:
    return value if isinstance(value, str | int | float) else (id(value),)
