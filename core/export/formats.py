"""Takes an artwork out to a file of whichever kind its name asks for."""

from pathlib import Path

from ..artwork import Artwork
from ..files.artwork_file import SUFFIX, artwork_bytes
from ..files.images import save_picture
from ..files.picture_formats import picture_format
from ..files.writing import replacing
from ..render.artworks import render_image
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.settings import Settings, setting
from ..runtime.studio import Studio
from .psd import write_psd
from .svg import svg_bytes
from .timelapse import TimelapseSettings, frames
from .webp import write_webp


class RenderSettings(Settings):
    size: int = setting(0, "The long side in px. 0 is the artwork's own size.", 0, limits.SIDE)
    background: bool = setting(True, "Off leaves everything but the marks transparent.")


def check_name(path: Path) -> None:
    """Refuse a name that can't be exported to, before any work is spent."""
    if path.suffix.lower() not in (SUFFIX, ".svg", ".psd"):
        picture_format(path)


def check_timelapse_name(path: Path) -> None:
    if path.suffix.lower() != ".webp":
        raise AtelierError(f"A timelapse is saved as WebP: end {path.name} in .webp.")


def export_artwork(
    artwork: Artwork, path: Path | str, settings: RenderSettings | None = None, *, studio: Studio | None = None
) -> None:
    path, settings = Path(path), settings or RenderSettings()
    size, background, kind = settings.size, settings.background, path.suffix.lower()
    if kind not in (SUFFIX, ".svg", ".psd"):
        if not background and not picture_format(path).transparent:
            raise AtelierError(f"{path.name} can't be transparent: keep the background, or save a PNG.")
        save_picture(render_image(artwork, size, background=background, studio=studio), path)
        return
    with replacing(path) as stream:
        if kind == ".psd":
            write_psd(artwork, stream, size, background=background, studio=studio)
        elif kind == ".svg":
            stream.write(svg_bytes(artwork, size, background=background, studio=studio))
        else:
            stream.write(artwork_bytes(artwork))


def export_timelapse(
    artwork: Artwork, path: Path | str, settings: TimelapseSettings | None = None, *, studio: Studio | None = None
) -> None:
    path, settings = Path(path), settings or TimelapseSettings()
    check_timelapse_name(path)
    with replacing(path) as stream:
        write_webp(frames(artwork, settings, studio=studio), settings.frames, stream)
