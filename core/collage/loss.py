"""How a collage is judged: by the critic, against a target picture, or both."""

import torch
from torch import Tensor

from ..artwork import Patch
from ..imaging.pictures import blur
from ..objectives.critic import Augmentation, Critic, views_that_fit
from ..objectives.dirdist import direction_field, log_dirdist
from ..runtime.studio import Studio
from .regions import tidy
from .task import Task

_ZOOM, _NOISE, _AVERSION = (0.65, 1.2), 0.25, 0.3
_TARGET_BESIDE_PROMPT = 0.2  # a target's logarithmic error ranges more widely than a cosine
_BRIGHTNESS_BESIDE_HUE = 0.08  # a cut-out is still itself when it is darker


class CollageLoss:
    def __init__(self, task: Task, rng: torch.Generator, studio: Studio) -> None:
        self._settings, self._target = settings, target = task.settings, task.target
        self._field = direction_field(target) if target is not None and settings.dirdist else None
        self.critic = None
        if task.clip is not None:
            seen, negative = Augmentation(task.clip.side, _ZOOM, _NOISE, _AVERSION), tidy(settings.negative)
            at_once = views_that_fit(task.clip, studio.free_memory())
            self.critic = Critic(task.clip, task.prompts, negative, settings.mean, seen, task.canvas, at_once, rng)

    def __call__(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each picture's loss, and its score as users are shown it."""
        loss = score = torch.zeros_like(pictures[:, 0, 0, 0])
        if self._target is not None:
            miss = pictures - self._target
            error = miss.square().mean((1, 2, 3)) + 1e-6
            # The blurred term puts tone and colour before a cut-out's own texture.
            loss, score = (error + 2 * blur(miss, 2.0).square().mean((1, 2, 3))).log() / 2, -10 * error.log10()
            if self._field is not None:
                loss = loss + self._settings.dirdist * log_dirdist(self._field, pictures)
        if self.critic:
            opinion = self.critic(pictures)
            loss, score = opinion + _TARGET_BESIDE_PROMPT * self._settings.target_weight * loss, 1 - opinion
        return loss, score.detach()


def garishness(patches: Tensor) -> Tensor:
    """How far the multipliers change hue, and a little how far brightness: one number an individual."""
    tint = patches[..., Patch.TINT]
    brightness = tint.mean(-1, keepdim=True)
    return ((tint - brightness).square() + _BRIGHTNESS_BESIDE_HUE * (brightness - 1).square()).sum(-1).mean(1)
