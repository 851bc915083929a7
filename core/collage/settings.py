"""What a user can set about a collage."""

from typing import Literal

from ..artwork import Blend
from ..objectives.names import DEFAULT_MODEL
from ..runtime import limits
from ..runtime.settings import ColourText, Settings, seed_setting, setting


class CollageSettings(Settings):
    prompt: str = setting("", "What the whole collage should show.")
    count: int = setting(0, "How many patches. 0 suits the picture, or is as many as are resumed.", 0, limits.PATCHES)
    blend: Literal["keep", Blend] = setting(
        "keep", "paper is opaque cut-outs; the others are CLIP-CLOP's sums. keep is a resumed collage's, or paper."
    )
    steps: int = setting(
        -1, "How long to optimise. -1 suits the job: 30 for a prompt, and 100 for a picture.", -1, limits.STEPS
    )
    seed: int = seed_setting()
    size: int = setting(0, "The picture's long side in px. 0 keeps a resumed artwork's, or is 1,024.", 0, limits.SIDE)
    aspect: float = setting(0.0, "Width over height. 0 follows the connected picture, or is square.", 0, 20)
    recolour: float = setting(
        0.3, "How far patches change colour: 0 not at all, 0.3 only in brightness, and 0.7 is heavy tinting.", 0, 1
    )
    negative: str = setting("", "What the collage should not show.", advanced=True)
    patch_size: float = setting(1.0, "Scales all patches.", 0.1, 5, advanced=True)
    variety: float = setting(
        5.0, "How many times larger the largest patch starts than the smallest.", 1, 20, advanced=True
    )
    natural_sizes: bool = setting(False, "Keep the sizes that the cut-outs have relative to each other.", advanced=True)
    distortion: float = setting(0.0, "How far patches may squeeze and shear. 1 is the paper's.", 0, 1, advanced=True)
    colour_space: Literal["rgb", "hsv"] = setting(
        "rgb", "Recolour by three multipliers, or by hue, saturation and value.", advanced=True
    )
    shadow: float = setting(
        -1.0, "The shadow that paper casts. -1 keeps a resumed collage's, or is 0.7.", -1, 1, advanced=True
    )
    ground: ColourText = setting(
        "", "The background's colour. Empty chooses one that suits the picture.", advanced=True
    )
    invert: bool | None = setting(
        None,
        "Invert the patches' colours, so that sums darken like ink. A resumed collage stays inverted.",
        advanced=True,
    )
    target_weight: float = setting(1.0, "How much the target picture counts beside prompts.", 0, 20, advanced=True)
    dirdist: float = setting(0.0, "How much patches also follow the target's directions.", 0, 8, advanced=True)
    mean: Literal["arithmetic", "harmonic"] = setting("arithmetic", "How regions' losses combine.", advanced=True)
    population: int = setting(1, "Collages that evolve together. Each costs as much as one.", 1, 10, advanced=True)
    evolution: Literal["microbial", "best"] = setting(
        "microbial", "The winner of a random pair replaces the loser, or the best replaces all.", advanced=True
    )
    evolve_every: int = setting(50, "Steps between rounds of evolution.", 1, limits.STEPS, advanced=True)
    search: int = setting(1, "Starts to try, keeping the best.", 1, 1000, advanced=True)
    views: int = setting(4, "Distorted views that the critic scores at each step.", 1, 64, advanced=True)
    model: str = setting(DEFAULT_MODEL, "An open_clip model, as architecture.weights.", advanced=True)
    layout: Literal["auto", "figure", "scene"] = setting(
        "auto", "One figure on a ground, or a scene that fills the canvas. auto follows the prompt or the guide."
    )
    start: Literal["auto", "random", "sketch"] = setting(
        "auto",
        "auto follows a built-in drawing if one matches. sketch never does. random is the paper's start.",
        advanced=True,
    )
    guide_strength: float = setting(
        0.7, "How closely patches keep to the guide while the critic moves them.", 0, 1, advanced=True
    )
    repeats: int = setting(
        0, "How often one cut-out may be used. 1 is once each, and 0 sets no limit.", 0, limits.PATCHES
    )
    angles: Literal["auto", "free", "upright"] = setting(
        "auto", "Whether patches may turn. auto keeps whole photographs upright.", advanced=True
    )
