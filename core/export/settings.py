"""What a user can set about an export."""

from typing import Literal

from ..runtime import limits
from ..runtime.settings import Settings, setting
from .paper import PrintSizeText


class RenderSettings(Settings):
    size: int = setting(0, "The long side in px. 0 is the artwork's own size.", 0, limits.SIDE)
    background: bool = setting(True, "Off leaves everything but the marks transparent.")


class TimelapseSettings(Settings):
    frames: int = setting(72, "How many frames. The last is the finished artwork.", 2, 10_000)
    size: int = setting(512, "The frames' long side in px. Both sides are made even, as video needs.", 2, 4096)


class ExportSettings(RenderSettings):
    """Each format reads the settings that concern it."""

    frames: int = setting(72, "How many frames a timelapse has.", 2, 10_000, advanced=True)
    print_size: PrintSizeText = setting("", "Width by height on paper, such as 60x80cm or 8x10in, or a name like A3.")
    dpi: float = setting(
        0.0, "Pixels in an inch. 0 is 300 for a print size, and otherwise the photograph's.", 0, 9600, advanced=True
    )
    fit: Literal["fit", "crop"] = setting(
        "fit", "On paper of another shape, fit shows the whole picture and crop fills the paper.", advanced=True
    )
    bleed: float = setting(0.0, "Extra picture on each side for the printer to trim, in mm.", 0, 100, advanced=True)
    pen: float = setting(0.3, "The width of the plotter's pen, in mm.", 0.05, 20, advanced=True)
    margin: float = setting(15.0, "Blank paper on each side of a plot, in mm.", 0, 500, advanced=True)
