"""What the user chooses about an imagination."""

from typing import Literal

from ..runtime import limits
from ..runtime.settings import Settings, seed_setting, setting


class ImagineSettings(Settings):
    effort: Literal["draft", "normal", "fine"] = setting(
        "normal", "draft is for trying inspirations. The texture is made at 256², 512² or 1024²."
    )
    strength: float = setting(1.0, "How far the inspiration's texture takes over.", 0.01, 20)
    scale: float = setting(1.0, "The size of the inspiration's features.", 0.125, 2)
    colour: Literal["subject", "between", "inspiration"] = setting(
        "subject", "Where colours come from. subject keeps its hue and saturation."
    )
    seed: int = seed_setting()
    size: int = setting(0, "The long side in px. 0 keeps the subject's size.", 0, limits.SIDE, advanced=True)
