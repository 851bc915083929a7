"""An artist and its decoder as they are trained: the paintings that they practise on, and their loss."""

import math

import torch
from torch import Tensor, nn
from torch.func import functional_call

from ...artwork import Medium, Stroke
from ...imaging.pictures import blur, size_of
from ...render.capacity import PairCapacity
from ...render.paintings import draw_painting
from ...render.strokes import EDGE
from ...render.view import View
from ...runtime.initialising import without_weights
from .. import constraints
from ..artist import Networks
from ..ground import choose_ground, underpainting
from ..loss import PaperLoss
from ..networks import ArtistNetwork, Decoder, Discriminator
from ..scene import Scene
from ..schedule import plan
from ..technique import lay_pass
from ..tones import fixed_ground, in_key
from .settings import TrainSettings

_ENTROPY_BONUS = 0.002
_LEAST_LAID, _IDLE = 0.25, 3.0  # an artist that lays under this share of its strokes is fined, or it may stop
_PRICE_RISE = 3  # marks begin free. Before the decoder can read them, none is worth its price.


class TrainingModel(Networks):
    """The networks, with the loss that trains them as `forward`."""

    def __init__(self, medium: Medium, settings: TrainSettings) -> None:
        super().__init__()
        self.medium, self.settings = medium, settings
        with without_weights():
            self.discriminator = Discriminator() if settings.discriminator else None

    def forward(
        self,
        subject: Tensor,
        generator: torch.Generator,
        capacity: PairCapacity | None = None,
        fraction: Tensor | float = 1.0,
    ) -> Tensor:
        """The loss at this `fraction` of the training."""
        medium, network = self.medium, None if self.settings.classic else self.artist
        ground = choose_ground(network, medium, subject)
        if fixed_ground(medium) is None:
            # A whole picture's ground is further from each of its parts than a crop's is from the crop.
            stray = torch.rand(len(subject), 4, 1, 1, generator=generator, device=subject.device) - 0.5
            stray = 0.7 * stray[:, :1] + 0.3 * stray[:, 1:]
            ground = (ground + stray).clamp(0, 1)
        painting, entropy, price = study(network, medium, subject, ground, generator, capacity)
        judge = PaperLoss(subject, in_key(subject, medium), medium, self.settings.realism)
        loss, reconstruction = judge(
            painting, lambda sharp: self.decoder(softened(sharp, generator), medium), generator
        )
        loss = loss - _ENTROPY_BONUS * entropy + price * (1 - (1 - fraction) ** _PRICE_RISE)
        if self.discriminator is not None:
            loss = loss + self.settings.discriminator * _adversarial(self.discriminator, subject, reconstruction)
        return loss


def study(
    network: ArtistNetwork | None,
    medium: Medium,
    subject: Tensor,
    ground: Tensor,
    generator: torch.Generator,
    capacity: PairCapacity | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Paintings of square subjects at the decoder's scale, the mean entropy of their starts, and their price."""
    view = View.whole(size_of(subject), capacity)
    medium = medium.but(strokes=round((view.scale / Decoder.SPACING) ** 2))
    scene = Scene(subject, ground, view.size, 1 / math.sqrt(medium.strokes), capacity=capacity)
    passes, entropies = [underpainting(medium, scene, generator)], []
    for this in plan(medium, medium.strokes - passes[0].shape[1], scene.spacing):
        strokes, _, entropy = lay_pass(network, medium, scene, [each.detach() for each in passes], this, generator)
        passes.append(strokes)
        entropies.append(entropy)
    on_canvas = [constraints.snapped(each, medium) for each in passes]
    laid = torch.cat(on_canvas, 1)[..., Stroke.OPACITY].mean()
    price = constraints.price(torch.cat(passes, 1), medium, scene.spacing) + _IDLE * (_LEAST_LAID - laid).clamp(min=0)
    return draw_painting(on_canvas, medium, ground, view, 1.5 * EDGE), torch.cat(entropies, 1).mean(), price


def softened(paintings: Tensor, generator: torch.Generator) -> Tensor:
    """Each blurred at random, since a painting may come to the decoder with fewer pixels than it works at."""
    uniform = torch.rand(len(paintings), 1, 1, 1, generator=generator, device=paintings.device)
    return torch.lerp(paintings, blur(paintings, 1.0), (1.6 * uniform - 0.3).clamp(0, 1))


def named_parts(network: nn.Module, vector: Tensor) -> dict[str, Tensor]:
    """A flat vector as a network's weights."""
    shapes = {name: parameter.shape for name, parameter in network.named_parameters()}
    parts = vector.split([shape.numel() for shape in shapes.values()])
    return {name: part.view(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}


def _adversarial(discriminator: Discriminator, real: Tensor, made: Tensor) -> Tensor:
    """Least-squares GAN terms, each cut off from the other side's weights so that one sum trains both."""
    frozen = {name: weight.detach() for name, weight in discriminator.named_parameters()}
    fooling = (functional_call(discriminator, frozen, made) - 1).square().mean()
    return fooling + (discriminator(real) - 1).square().mean() + discriminator(made.detach()).square().mean()
