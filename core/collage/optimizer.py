"""Makes a collage: the job behind CollageOptimizer and `atelier collage`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from ..artwork import Artwork, PatchLayer
from ..imaging.pictures import (
    Size,
    cover,
    opaque,
    output_size,
    scaled,
    single,
    size_of,
    split_alpha,
    to_image,
    with_alpha,
    with_long_side,
)
from ..imaging.plot import plot
from ..objectives.clip import load_clip
from ..objectives.critic import Augmentation, Critic, views_that_fit
from ..render.blends import Paste
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.settings import parse_colour
from ..runtime.studio import Studio
from .generator import CollageGenerator
from .library.library import Library
from .loss import CollageLoss
from .regions import Region, critic_prompts, tidy
from .run import Run
from .sampler import all_prints
from .settings import CollageSettings
from .starts.search import first_patches
from .task import Task

_LEAST_SIDE, _MOST_SIDE = 384, 896  # px of the square that has the area at which a collage is judged
_FEW, _SIDE_FOR_FEW = 200, 288  # so few patches are large enough to be judged smaller
_ROOMY, _MOST_ZOOM = 0.4, 1.4  # a subject with less of the canvas is judged larger, up to so many times
_SIZE, _SHADOW = 1024, 0.7  # where nothing is resumed
_PAPER = (0.9, 0.88, 0.84)
_ZOOM, _NOISE, _AVERSION = (0.65, 1.2), 0.25, 0.3  # of the critic's views
_PROMPT_STEPS, _PICTURE_STEPS, _RANDOM_STEPS = 30, 100, 500
_FIT_STEPS = 50  # that fit a packing to its guide before the critic sees it
_GLANCES = 0.67  # the share of the critic's steps, at the start, that take fewer and smaller views
_RANDOM_COUNT = 100  # as in the paper
_GUIDE_DONE, _START_DONE, _FIT_DONE = 0.15, 0.3, 0.45  # of the progress bar


class Collage(NamedTuple):
    artwork: Artwork
    scores: list[float]  # at each step: the critic's score, or PSNR in dB where there is no prompt

    def plot(self) -> Tensor:
        return plot(self.scores, "Score", len(self.scores))


@job
def make_collage(
    library: Library | None = None,
    settings: CollageSettings | None = None,
    *,
    regions: Sequence[Region] = (),
    target: Tensor | None = None,
    guide: Tensor | None = None,
    shape: Tensor | None = None,
    focus: Tensor | None = None,
    background: Tensor | None = None,
    resume: Artwork | None = None,
    studio: Studio | None = None,
) -> Collage:
    """Arrange patches to show the prompts, a picture, or both.

    A `target` is matched, and a `guide` is followed loosely. `shape` is a mask to fill, and `focus` one of features
    to keep. If `resume` has patches on top they go on from where they are. Otherwise new ones are pasted over it.
    """
    from .guides.choosing import Given, GuideChooser  # which imports SciPy, and would slow the host's start

    settings, studio = settings or CollageSettings(), studio or Studio()
    prompts = critic_prompts(settings.prompt, regions, settings.views)
    given = Given(*map(_clean, (target, guide, shape, focus), ("target", "guide", "shape", "focus")))
    background = None if background is None else opaque(single(background, "background"))
    pictures = [each for each in (given.target, given.shape, given.guide) if each is not None]
    if not prompts and not pictures:
        raise AtelierError("A collage needs a prompt, regions, a target picture, a guide or a shape.")
    top = resume.layers[-1] if resume and resume.layers else None
    earlier = top if isinstance(top, PatchLayer) else None
    how = _look(settings, earlier)
    # No patch depends on the size that is asked for, so a change of it needs only a render.
    frames = resume, given.target, given.shape, given.guide, background
    size = collage_size(settings, *frames)
    base = _base(settings, how, resume, background, collage_size(settings.but(size=0), *frames))
    libraries = [None if earlier is None else Library(earlier.cutouts), library, *(each.library for each in regions)]
    cutouts = Library.merged(libraries).cutouts
    if settings.repeats and settings.count > settings.repeats * len(cutouts):
        raise AtelierError(
            f"{len(cutouts)} cut-outs with repeats at {settings.repeats} can't make {settings.count} patches: "
            "raise repeats, or set count to 0."
        )

    clip = load_clip(settings.model, studio.part(0, 0)) if prompts else None
    # The smallest region is seen at the critic's own resolution.
    side = clip.side / math.sqrt(min(prompt.share for prompt in prompts)) if clip else 0
    least = _SIDE_FOR_FEW if 0 < settings.count <= _FEW else _LEAST_SIDE
    canvas = scaled(base.size, min(max(side, least), _MOST_SIDE) / math.sqrt(math.prod(base.size)))
    usual_steps = _RANDOM_STEPS if settings.start == "random" else _PROMPT_STEPS if clip else _PICTURE_STEPS
    steps = usual_steps if settings.steps < 0 else settings.steps
    task = Task(settings, cutouts, how, base, canvas, regions, earlier, target is not None, steps=steps)
    if not prompts and target is None and guide is None and all_prints(cutouts):
        # Photographs in a shape are all to be seen, and as they are.
        task = replace(task, settings=settings.but(recolour=0), any_colour=True)
    studio.make_room(2**30)
    rng, critic = studio.generator(settings.seed), None
    if clip:
        views, at_once = Augmentation(clip.side, _ZOOM, _NOISE, _AVERSION), views_that_fit(clip, studio.free_memory())
        critic = Critic(clip, prompts, tidy(settings.negative), settings.mean, views, canvas, at_once, rng)

    chooser = GuideChooser(task, critic, rng, studio.part(0, _GUIDE_DONE))
    task = replace(task, layers=chooser.layers(given))
    if task.has_target and not critic and len(areas := [float(each.guide.alpha.mean()) for each in task.layers]):
        # A small subject is made of small pieces.
        task = replace(task, canvas=scaled(canvas, min(max(_ROOMY / sum(areas), 1) ** 0.5, _MOST_ZOOM)))
    if task.guide and not (resume or settings.ground or how.blend == "transparency"):
        base = chooser.grounded(task.guide)
    # A painted ground is too faint to be worth judging.
    judged = replace(base, backdrop=task.base.backdrop)
    artwork, scores = _optimised(replace(task, base=judged, count=_count(task)), critic, rng, studio)
    outlined = shape is not None or (given.target is not None and given.target.shape[1] == 4)
    if outlined and how.blend == "paper" and not (resume or settings.ground or judged.backdrop):
        base = replace(base, backdrop=Image.new("RGBA", (1, 1)))  # a word or a logo stays transparent
    return Collage(replace(artwork, size=size, backdrop=base.backdrop), scores)


def _clean(picture: Tensor | None, name: str) -> Tensor | None:
    return None if picture is None else with_alpha(*split_alpha(single(picture, name))).cpu()


def _count(task: Task) -> int:
    settings, kept = task.settings, len(task.earlier or ())
    if settings.count or kept:
        return max(settings.count, kept)
    count = round(sum(task.needs)) if task.layers and task.packed else _RANDOM_COUNT
    return min(max(count, 1), settings.repeats * len(task.cutouts) or limits.PATCHES, limits.PATCHES)


def _optimised(task: Task, critic: Critic | None, rng: torch.Generator, studio: Studio) -> Collage:
    generator, loss = CollageGenerator(task, rng, studio), CollageLoss(task, critic, studio.device)
    patches, sources = first_patches(generator, loss, studio.part(_GUIDE_DONE, _START_DONE))
    history, done = [], _START_DONE
    if critic and task.packed and not task.earlier:
        # These steps cost a small part of the critic's, and leave it a clean outline and features to keep.
        fit = Run(generator, CollageLoss(task, None, studio.device), patches, sources)
        patches = fit.optimise(min(_FIT_STEPS, 2 * task.steps), studio.part(_START_DONE, _FIT_DONE))
        history, done = fit.history[::3], _FIT_DONE
    run = Run(generator, loss, patches, sources)
    run.history[:0] = history
    glances = round(_GLANCES * task.steps) if critic and task.packed else 0
    if critic and glances:
        glanced = done + (1 - done) * _GLANCES / 2  # they are the quicker steps
        run.optimise(glances, studio.part(done, glanced), CollageLoss(task, critic.glancing(), studio.device))
        done = glanced
    run.optimise(task.steps - glances, studio.part(done, 1))
    return Collage(*run.result())


def _look(settings: CollageSettings, earlier: PatchLayer | None) -> Paste:
    """Whatever the settings leave open is as it was in the collage that is resumed."""
    was = Paste("paper", _SHADOW) if earlier is None else Paste(earlier.blend, earlier.shadow, earlier.invert)
    blend = was.blend if settings.blend == "keep" else settings.blend
    shadow = settings.shadow if settings.shadow >= 0 else was.shadow if was.blend == "paper" else _SHADOW
    return Paste(blend, shadow * (blend == "paper"), was.invert if settings.invert is None else settings.invert)


def _base(
    settings: CollageSettings, how: Paste, resume: Artwork | None, background: Tensor | None, size: Size
) -> Artwork:
    """What lies under the patches."""
    if resume is None:
        # Sums of light start from none.
        base = Artwork(size, (float(how.invert),) * 3 if how.blend == "transparency" else _PAPER)
    else:
        if settings.aspect and abs(settings.aspect * resume.size[0] / resume.size[1] - 1) > 0.01:
            raise AtelierError("An artwork keeps its shape when it is resumed: set aspect to 0.")
        base = resume
        if base.layers and isinstance(base.layers[-1], PatchLayer):
            base = replace(base, layers=base.layers[:-1])
    if settings.ground:
        base = replace(base, background=parse_colour(settings.ground), backdrop=None)
    if background is not None:
        side = min(max(size_of(background)), 8192)
        base = replace(base, backdrop=to_image(cover(background, with_long_side(base.size, side))))
    return base


def collage_size(settings: CollageSettings, resume: Artwork | None, *pictures: Tensor | None) -> Size:
    """The pictures are the target, the shape, the guide and the background. The first that is given is followed."""
    if resume:
        return output_size(resume.size, settings.size)
    side, picture = settings.size or _SIZE, next((each for each in pictures if each is not None), None)
    if settings.aspect:
        return with_long_side((10_000, round(10_000 * max(settings.aspect, 0.05))), side)
    return with_long_side((1, 1) if picture is None else size_of(picture), side)
