"""The paper's start: patches anywhere, at any angle."""

from torch import Tensor

from ..generator import CollageGenerator


def random_start(generator: CollageGenerator) -> tuple[Tensor, Tensor]:
    task = generator.task
    return generator.sampler.scattered(task.settings.population, task.count, task.one_subject)
