"""What a user can set about a painted video."""

from ..painting.settings import PaintSettings
from ..runtime.settings import setting


class AnimateSettings(PaintSettings):
    boil: float = setting(
        0.0,
        "How much strokes are redrawn on purpose. 0 is steady. Above 0.5, each picture is held for two frames.",
        0,
        1,
    )
    wash: bool = setting(
        True, "Draws ink as outlines over a wash. Off, it is hatched as in a still, and shimmers.", advanced=True
    )
