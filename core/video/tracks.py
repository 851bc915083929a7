"""The strokes of a shot, each with what is remembered about it from frame to frame."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.sampling import read
from ..painting.constraints import snapped
from ..painting.goals import Painter
from ..painting.scene import Scene
from ..painting.tones import only_adds
from ..render.outlines import outlines
from ..runtime.devices import constant

UNDERPAINTING = 0  # its number among the passes; the whole picture's come next, and then the close-ups'
_FAINTEST = 1e-3
_INSIDE = 0.6  # of the way from its middle to its outline, where a stroke samples a map


@dataclass
class Tracks:
    """One row for each stroke, in the order of painting."""

    strokes: Tensor  # [N, Stroke.COLUMNS], at full strength
    strayed: Tensor  # the same shape: how far refining has taken each number, which a leash bounds
    finish: Tensor  # the same shape: what `finished` adds, which refining must not see
    brush: Tensor  # [N], the half-width of the brush that laid it
    coat: Tensor  # [N] int64, its pass
    presence: Tensor  # [N], from 0 to 1 as it fades in
    leaving: Tensor  # [N] bool
    stamina: Tensor  # [N], the wear that it can still take
    youth: Tensor  # [N], 1 when it is laid, and falling as it is refined
    grown: Tensor  # [N], the logarithm of its size over that when it was laid
    quirk: Tensor  # [N], a random number that it keeps

    @classmethod
    def new(cls, strokes: Tensor, brush: Tensor, coat: int, painter: Painter) -> "Tracks":
        chance, quirk = torch.rand(2, len(strokes), generator=painter.generator, device=strokes.device)
        # With exponential stamina, even wear takes strokes off a few at a time, and never all in one frame.
        stamina = -(1 - chance).log()
        zeros, one = torch.zeros_like(strokes), torch.ones_like(stamina)
        strokes = snapped(strokes[None], painter.medium)[0]
        return cls(
            strokes, zeros, zeros.clone(), brush, (one * coat).long(), one, one < 0, stamina, 0 * one, 0 * one, quirk
        )

    def __len__(self) -> int:
        return len(self.strokes)

    def __getitem__(self, chosen: Tensor) -> "Tracks":
        """By a mask, or by row numbers."""
        rows = chosen.nonzero()[:, 0] if chosen.dtype == torch.bool else chosen
        return Tracks(*(getattr(self, each.name).index_select(0, rows) for each in fields(self)))

    def joined(self, *others: "Tracks") -> "Tracks":
        """With more strokes, each on top of its own pass."""
        every = Tracks(*(torch.cat([getattr(one, each.name) for one in (self, *others)]) for each in fields(self)))
        return every[every.coat.argsort(stable=True)]

    def at(self, field: Tensor, scene: Scene) -> Tensor:
        """`[N]`: a map of one channel, at the middle of each stroke."""
        return scene.at(field, self.strokes[None, :, None, :2])[0, :, 0]

    def under(self, fields: Tensor, scene: Scene) -> Tensor:
        """`[C, N]`: maps, as their means over each stroke. A broad one is then not judged by what passes over it."""
        middle = self.strokes[:, None, :2]
        points = torch.cat([middle, torch.lerp(middle, outlines(self.strokes, 1, steps=2), _INSIDE)], 1)
        return read(fields, points[None], scene.extent)[0].mean(1).T

    def counts(self) -> list[int]:
        """How many strokes each pass has, for those that have any."""
        return [count for count in self.coat.cpu().bincount().tolist() if count]

    def passes(self, strokes: Tensor) -> tuple[Tensor, ...]:
        return strokes[None].split(self.counts(), 1) if len(self) else ()


def fading(presence: Tensor, medium: Medium) -> Tensor:
    """Factors on each number. Body colour fades, but a line thins, since it has no paler shade."""
    column = Stroke.WIDTH if only_adds(medium) or medium.priced else Stroke.OPACITY
    chosen = constant(tuple(each == column for each in range(Stroke.COLUMNS)), presence.device)
    return 1 + chosen * (presence.clamp(min=_FAINTEST)[..., None] - 1)
