"""Everything that Atelier does, usable from plain Python. Nothing here imports ComfyUI.

The public names are those of `api.py`. They are imported on first use, because torch takes seconds to import and the
command line can answer `--help` without it.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Python also asks here for a submodule, before it imports one.
        if find_spec(f"{__name__}.{name}") is None:
            from . import api

            if name in ("__all__", *api.__all__):
                return globals().setdefault(name, getattr(api, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
