"""Atelier: pictures made of brush strokes and cut-outs. This is ComfyUI's entry point."""

from typing import Any

WEB_DIRECTORY = "web"


async def comfy_entrypoint() -> Any:
    # Imported here so that `core` works where ComfyUI is absent.
    from .nodes import AtelierExtension

    return AtelierExtension()
