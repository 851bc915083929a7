"""What a collage is made from, and what it is asked to show."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from ..artwork import Artwork, Cutout, PatchLayer
from ..imaging.pictures import Size
from ..objectives.clip import Clip
from ..objectives.critic import Prompt
from ..render.blends import Paste
from .regions import Region
from .settings import CollageSettings


@dataclass(frozen=True)
class Task:
    settings: CollageSettings
    cutouts: tuple[Cutout, ...]  # those of `earlier` first
    how: Paste
    regions: Sequence[Region]
    prompts: Sequence[Prompt]
    clip: Clip | None
    base: Artwork  # what lies under the patches
    earlier: PatchLayer | None  # patches to resume
    canvas: Size  # at which the collage is judged
    count: int
    target: Tensor | None

    @property
    def one_subject(self) -> bool:
        """A lone prompt makes a figure on a ground. Regions and targets fill the canvas."""
        return self.target is None and not self.regions
