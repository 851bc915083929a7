"""The widget that chooses among the shipped styles."""

from typing import Any

from comfy_api.latest import io

from .. import core
from ..core.painting.media import DEFAULT_MEDIUM


def style_choice(name: str, tooltip: str, *more: str, default: str = DEFAULT_MEDIUM) -> Any:
    choices = list(dict.fromkeys([default, *core.MEDIA, *more]))
    return io.Combo.Input(name, choices, default=default, optional=True, tooltip=tooltip)
