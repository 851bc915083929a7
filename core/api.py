"""The public names of `core`. docs/python.md shows them at work."""

from .artwork import Artwork, Medium
from .collage.library.library import Library
from .collage.library.settings import LibrarySettings
from .collage.optimizer import make_collage
from .collage.regions import grid_regions, mask_region
from .collage.settings import CollageSettings
from .export.formats import FORMATS, check_export, export_artwork, export_timelapse, format_named
from .export.settings import ExportSettings, RenderSettings, TimelapseSettings
from .files.artwork_file import load_artwork, save_artwork
from .files.images import load_picture, save_picture
from .imagination.comparison import compare
from .imagination.run import imagine
from .imagination.settings import ImagineSettings
from .painting.artist import Artist, load_artist
from .painting.decoding import decode
from .painting.media import MEDIA
from .painting.painter import paint
from .painting.revising import revise
from .painting.scans import with_brushes
from .painting.settings import DecodeSettings, PaintSettings, ReviseSettings, SheetSettings
from .painting.sheet import style_sheet
from .painting.training.invention import invent
from .painting.training.photographs import Photographs
from .painting.training.run import train
from .painting.training.settings import TrainSettings
from .render.artworks import render_artwork
from .runtime.errors import AtelierError
from .runtime.studio import Studio
from .video.run import animate
from .video.settings import AnimateSettings

__all__ = [
    "FORMATS",
    "MEDIA",
    "AnimateSettings",
    "Artist",
    "Artwork",
    "AtelierError",
    "CollageSettings",
    "DecodeSettings",
    "ExportSettings",
    "ImagineSettings",
    "Library",
    "LibrarySettings",
    "Medium",
    "PaintSettings",
    "Photographs",
    "RenderSettings",
    "ReviseSettings",
    "SheetSettings",
    "Studio",
    "TimelapseSettings",
    "TrainSettings",
    "animate",
    "check_export",
    "compare",
    "decode",
    "export_artwork",
    "export_timelapse",
    "format_named",
    "grid_regions",
    "imagine",
    "invent",
    "load_artist",
    "load_artwork",
    "load_picture",
    "make_collage",
    "mask_region",
    "paint",
    "render_artwork",
    "revise",
    "save_artwork",
    "save_picture",
    "style_sheet",
    "train",
    "with_brushes",
]  # fmt: skip
