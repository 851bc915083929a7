"""What a user can set about a library of cut-outs."""

from typing import Literal

from ...runtime.settings import Settings, seed_setting, setting


class LibrarySettings(Settings):
    method: Literal["auto", "alpha", "flood", "torn", "cut", "whole"] = setting(
        "auto",
        "How to cut. auto uses a picture's alpha, else floods a plain background, else tears scraps. "
        "whole keeps each photograph as it is.",
    )
    scraps: int = setting(4, "Scraps to tear or cut from each photograph.", 1, 64, advanced=True)
    normalise: bool = setting(False, "Give all cut-outs the same mean brightness.", advanced=True)
    seed: int = seed_setting()
    border: float = setting(
        0.0, "The white border of a whole photograph, as a share of its short side.", 0, 0.25, advanced=True
    )
