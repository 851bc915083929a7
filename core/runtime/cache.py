"""A cache for things that are slow to build."""

import hashlib
from collections.abc import Callable, Hashable
from typing import Any

from torch import Tensor


def digest(values: Tensor) -> Hashable:
    """A key for what is made from a tensor's contents."""
    return values.shape, hashlib.sha256(values.cpu().contiguous().numpy()).digest()


class LruCache:
    """Keeps the few most recently used things that are slow to build."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._kept: dict[Hashable, Any] = {}

    def get[T](self, key: Hashable, build: Callable[[], T]) -> T:
        self._kept[key] = found = self._kept.pop(key) if key in self._kept else build()
        if len(self._kept) > self._capacity:
            del self._kept[next(iter(self._kept))]
        return found

    def pop(self, key: Hashable) -> Any:
        """Forget a thing, and give it, or None."""
        return self._kept.pop(key, None)
