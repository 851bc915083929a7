"""A run from prompts alone starts from the critic's own sketch of them."""

from ...runtime.studio import Studio
from ..generator import CollageGenerator
from ..loss import CollageLoss
from ..sketch import Sketch, sketch


def first_sketch(generator: CollageGenerator, loss: CollageLoss, studio: Studio) -> Sketch | None:
    task = generator.task
    if task.earlier or task.target is not None or not (loss.critic and task.settings.steps):
        return None
    under = generator.bare(generator.first_ground).expand(1, 3, *task.canvas)
    return sketch(loss.critic, under, task.one_subject, task.settings.steps, generator.sampler.rng, studio)
