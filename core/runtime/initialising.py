"""Builds networks whose weights a file is about to give."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode


class SkipInitialising(TorchFunctionMode):
    """Draws no random weights. That is most of the time that loading takes, and on the meta device imports SymPy."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in (nn.init.normal_, nn.init.uniform_, nn.init.kaiming_uniform_):
            return kwargs["tensor"]
        return function(*args, **kwargs or {})


@contextmanager
def without_weights() -> Iterator[None]:
    """Layers made in here take no memory, and leave the process's random state alone."""
    with torch.device("meta"), SkipInitialising():
        yield
