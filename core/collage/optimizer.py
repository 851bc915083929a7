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
from ..render.blends import Paste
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
_SIZE, _SHADOW = 1024, 0.4  # where nothing is resumed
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
    top = resume.layers[-1] if resume and resume.layers else None
    earlier = top if isinstance(top, PatchLayer) else None
    how = _look(settings, earlier)
    base = _base(settings, how, resume, background, target)

    libraries = [
        None if earlier is None else Library(earlier.cutouts),
        library,
        *(region.library for region in regions),
    ]
    clip = load_clip(settings.model, studio.part(0, 0)) if asked else None
    # The smallest region is seen at the critic's own resolution.
    shares = [(right - left) * (bottom - top) for left, top, right, bottom in (prompt.box for prompt in asked)]
    side = min(clip.side / math.sqrt(min(shares)), _MOST_SIDE) if clip else _TARGET_SIDE
    canvas = scaled(base.size, side / math.sqrt(math.prod(base.size)))
    count = max(settings.count or (0 if earlier else 1000 if regions else 300), len(earlier or ()), 1)
    task = Task(
        settings, Library.merged(libraries).cutouts, how, regions, asked, clip, base, earlier, canvas, count,
        target=None if target is None else cover(target, canvas).to(studio.device),
    )  # fmt: skip

    studio.make_room(2**30)
    return Collage(*Run(task, studio).finish())


def _look(settings: CollageSettings, earlier: PatchLayer | None) -> Paste:
    """Whatever the settings leave open is as it was in the collage that is resumed."""
    was = Paste("paper", _SHADOW) if earlier is None else Paste(earlier.blend, earlier.shadow, earlier.invert)
    blend = was.blend if settings.blend == "keep" else settings.blend
    shadow = settings.shadow if settings.shadow >= 0 else was.shadow if was.blend == "paper" else _SHADOW
    return Paste(blend, shadow * (blend == "paper"), was.invert if settings.invert is None else settings.invert)


def _base(
    settings: CollageSettings, how: Paste, resume: Artwork | None, background: Tensor | None, target: Tensor | None
) -> Artwork:
    """What lies under the patches."""
    if resume is None:
        base = Artwork(_shape(settings, background if target is None else target), _plain_ground(how, target))
    else:
        if settings.aspect and abs(settings.aspect * resume.size[0] / resume.size[1] - 1) > 0.01:
            raise AtelierError("An artwork keeps its shape when it is resumed: set aspect to 0.")
        base = replace(resume, size=output_size(resume.size, settings.size))
        if base.layers and isinstance(base.layers[-1], PatchLayer):
            base = replace(base, layers=base.layers[:-1])
    if settings.ground:
        base = replace(base, background=parse_colour(settings.ground), backdrop=None)
    if background is not None:
        side = min(max(size_of(background)), 8192)
        base = replace(base, backdrop=to_image(cover(background, with_long_side(base.size, side))))
    return base


def _shape(settings: CollageSettings, picture: Tensor | None) -> Size:
    side = settings.size or _SIZE
    if settings.aspect:
        return with_long_side((10_000, round(10_000 * max(settings.aspect, 0.05))), side)
    return with_long_side((1, 1) if picture is None else size_of(picture), side)


def _plain_ground(how: Paste, target: Tensor | None) -> tuple[float, float, float]:
    if how.blend == "transparency":  # sums of light start from none
        return (float(how.invert),) * 3
    red, green, blue = _PAPER if target is None else target.mean((0, 2, 3)).tolist()
    return red, green, blue
