"""How a collage is judged: by the critic, against its guide, or both."""

import torch
from torch import Tensor

from ..artwork import Patch
from ..objectives.critic import Critic
from ..objectives.dirdist import direction_field, log_dirdist
from .task import Task

_BESIDE_A_PROMPT = 0.2  # a guide's logarithmic error ranges more widely than a cosine
_OUTLINE = 2.0  # holds a shape against the critic, however loosely the colours are held
_BRIGHTNESS_BESIDE_HUE = 0.08  # a cut-out is still itself when it is darker


class CollageLoss:
    def __init__(self, task: Task, critic: Critic | None, device: torch.device) -> None:
        settings = task.settings
        self.critic, self._dirdist = critic, settings.dirdist
        self._guide = guide = None if task.guide is None else task.guide.to(device)
        self._field = direction_field(guide.colour) if guide and settings.dirdist else None
        self._hold = _BESIDE_A_PROMPT * (settings.target_weight if task.has_target else 2 * settings.guide_strength**2)
        self._colour = float(not task.any_colour)
        self._outline = float(task.is_figure or (task.fills_gaps and task.how.blend == "paper"))

    def __call__(self, pictures: Tensor, cover: Tensor) -> tuple[Tensor, Tensor]:
        """Each picture's loss, and its score as users are shown it."""
        loss = outline = score = torch.zeros_like(pictures[:, 0, 0, 0])
        if guide := self._guide:
            outline = self._outline * guide.outline_error(cover)
            loss = (self._colour * guide.colour_error(pictures) + outline + 1e-6).log() / 2
            if self._field is not None:
                loss = loss + self._dirdist * log_dirdist(self._field, pictures)
            squared = ((pictures.detach() - guide.colour).square() * guide.alpha).mean((1, 2, 3)) / guide.alpha.mean()
            score = -10 * (squared + 1e-6).log10()
        if self.critic:
            opinion = self.critic(pictures)
            loss, score = opinion + self._hold * loss + _OUTLINE * outline, 1 - opinion
        return loss, score.detach()


def garishness(patches: Tensor) -> Tensor:
    """How far the multipliers change hue, and a little how far brightness: one number an individual."""
    tint = patches[..., Patch.TINT]
    brightness = tint.mean(-1, keepdim=True)
    return ((tint - brightness).square() + _BRIGHTNESS_BESIDE_HUE * (brightness - 1).square()).sum(-1).mean(1)
