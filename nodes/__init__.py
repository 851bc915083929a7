"""Atelier's nodes: schemas and conversions around `core`. The only code that imports ComfyUI."""

from comfy_api.latest import ComfyExtension, io

from . import artists, artworks, collage, editor, folders, imagination, media, painting, routes, video


class AtelierExtension(ComfyExtension):
    async def on_load(self) -> None:
        folders.register()
        routes.register(await self.get_node_list())

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            *painting.NODES,
            *video.NODES,
            *media.NODES,
            *artists.NODES,
            *imagination.NODES,
            *collage.NODES,
            *editor.NODES,
            *artworks.NODES,
        ]
