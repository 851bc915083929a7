"""Makes a collage: the job behind CollageOptimizer and `atelier collage`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from ..artwork import Artwork, PatchLayer
from ..imaging.pictures import (
    Size,
    cover,
    opaque,
    output_size,
    scaled,
    shrink,
    single,
    size_of,
    to_image,
    with_long_side,
)
from ..imaging.plot import plot
from ..objectives.clip import load_clip
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.settings import parse_colour
from ..runtime.studio import Studio
from .library.library import Library
from .regions import Region, critic_prompts
from .run import Run
from .settings import CollageSettings
from .task import Task

_TARGET_SIDE = 320  # px; a target picture is matched at this size
_MOST_SIDE = 896
_PAPER = (0.9, 0.88, 0.84)


class Collage(NamedTuple):
    artwork: Artwork
    scores: list[float]  # at each step: the critic's score, or PSNR in dB for a target alone

    def plot(self) -> Tensor:
        return plot(self.scores, "Score", len(self.scores))


@job
def make_collage(
    library: Library | None = None,
    settings: CollageSettings | None = None,
    *,
    regions: Sequence[Region] = (),
    target: Tensor | None = None,
    background: Tensor | None = None,
    resume: Artwork | None = None,
    studio: Studio | None = None,
) -> Collage:
    """Arrange patches to show the prompts, the target picture, or both.

    If `resume` has patches on top they go on from where they are. Otherwise new ones are pasted over it.
    """
    settings, studio = settings or CollageSettings(), studio or Studio()
    asked = critic_prompts(settings.prompt, regions, settings.views)
    if not asked and target is None:
        raise AtelierError("A collage needs a prompt, regions or a target picture.")
    target = None if target is None else shrink(opaque(single(target, "target")), 2048)
    background = None if background is None else opaque(single(background, "background"))
    base, earlier = _base(settings, resume, background, target)

    libraries = [Library(earlier.cutouts) if earlier else None, library, *(region.library for region in regions)]
    clip = load_clip(settings.model, studio.part(0, 0)) if asked else None
    # The smallest region is seen at the critic's own resolution.
    shares = [(right - left) * (bottom - top) for left, top, right, bottom in (prompt.box for prompt in asked)]
    side = min(clip.side / math.sqrt(min(shares)), _MOST_SIDE) if clip else _TARGET_SIDE
    canvas = scaled(base.size, side / math.sqrt(math.prod(base.size)))
    count = max(settings.count or (0 if earlier else 1000 if regions else 300), len(earlier or ()), 1)
    task = Task(
        settings, Library.merged(libraries).cutouts, regions, asked, clip, base, earlier, canvas, count,
        target=None if target is None else cover(target, canvas).to(studio.device),
    )  # fmt: skip

    studio.make_room(2**30)
    return Collage(*Run(task, studio).finish())


def _base(
    settings: CollageSettings, resume: Artwork | None, background: Tensor | None, target: Tensor | None
) -> tuple[Artwork, PatchLayer | None]:
    """What lies under the patches, and the patches that are resumed."""
    earlier = None
    if resume is None:
        base = Artwork(_shape(settings, background if target is None else target), _plain_ground(settings, target))
    else:
        if settings.aspect and abs(settings.aspect * resume.size[0] / resume.size[1] - 1) > 0.01:
            raise AtelierError("An artwork keeps its shape when it is resumed: set aspect to 0.")
        base = replace(resume, size=output_size(resume.size, settings.size))
        if base.layers and isinstance(top := base.layers[-1], PatchLayer):
            base, earlier = replace(base, layers=base.layers[:-1]), top
    if settings.ground:
        base = replace(base, background=parse_colour(settings.ground))
    if background is not None:
        side = min(max(size_of(background)), 8192)
        base = replace(base, backdrop=to_image(cover(background, with_long_side(base.size, side))))
    return base, earlier


def _shape(settings: CollageSettings, picture: Tensor | None) -> Size:
    if settings.aspect:
        return with_long_side((10_000, round(10_000 * max(settings.aspect, 0.05))), settings.size)
    return with_long_side((1, 1) if picture is None else size_of(picture), settings.size)


def _plain_ground(settings: CollageSettings, target: Tensor | None) -> tuple[float, float, float]:
    if settings.blend == "transparency":  # sums of light start from none
        return (float(settings.invert),) * 3
    red, green, blue = _PAPER if target is None else target.mean((0, 2, 3)).tolist()
    return red, green, blue
