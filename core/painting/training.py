"""Trains an artist and its decoder from photographs: the job behind TrainArtist and `atelier train`.

All weights live in one flat vector, so the one loop trains them, and sharing a gradient between
processes is one all-reduce.
"""

import math
import time
from pathlib import Path

import torch
import torch.distributed as distributed
from torch import Tensor, nn
from torch.func import functional_call

from ..errors import AtelierError
from ..medium import Medium
from ..optimize import Adam, Problem, cosine, optimize
from ..pictures import side_by_side, size_of
from ..render.finish import finish
from ..render.strokes import EDGE, draw_strokes
from ..render.view import View
from ..settings import Settings, seed_setting, setting
from ..studio import Studio, half_precision, job
from . import rules
from .artist import Artist, Networks, Provenance, read_artist, save_artist
from .loss import PaperLoss
from .networks import Decoder, Discriminator, initialise
from .photographs import SIDE, Photographs, random_crops
from .technique import Laid, Scene, choose_ground, lay_passes

_ENTROPY_BONUS = 0.002
_CHECKPOINT_SECONDS = 60


class TrainSettings(Settings):
    minutes: float = setting(30.0, "How long to train, counting earlier runs that are resumed.", 0.01, 10_000)
    realism: float = setting(1.0, "The paper's β. Low values let the style drift from the photograph.", 0, 8)
    seed: int = seed_setting()
    steps: int = setting(0, "Train for this many steps instead of by the clock.", 0, 10**8, advanced=True)
    batch: int = setting(0, "Crops a step in each process. 0 suits the device.", 0, 512, advanced=True)
    crop: int = setting(0, "A crop's side in px. 0 suits the device.", 0, SIDE, advanced=True)
    discriminator: float = setting(0.0, "Weight of a discriminator on reconstructions.", 0, 4, advanced=True)
    classic: bool = setting(False, "Train only a decoder, for the classic technique.", advanced=True)


class Trainee(Networks):
    """The networks, with the loss that trains them as `forward`."""

    def __init__(self, medium: Medium, settings: TrainSettings) -> None:
        super().__init__()
        self.medium, self.settings = medium, settings
        with torch.device("meta"):
            self.discriminator = Discriminator() if settings.discriminator else None

    def forward(self, subject: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """The loss, and the first subject beside its painting and its reconstruction."""
        view = View.whole(size_of(subject))
        medium = self.medium.but(strokes=round((view.scale / Decoder.SPACING) ** 2))
        spacing = 1 / math.sqrt(medium.strokes)
        network = None if self.settings.classic else self.artist
        ground = choose_ground(network, medium, subject)
        if not medium.ground and len(medium.colours) != 1:
            # A whole picture's ground is further from each of its parts than a crop's is from the crop.
            stray = torch.rand(len(subject), 4, 1, 1, generator=generator, device=subject.device) - 0.5
            ground = (ground + 0.7 * stray[:, :1] + 0.3 * stray[:, 1:]).clamp(0, 1)
        scene = Scene(subject, ground, view.size, spacing)
        laid = Laid.together(lay_passes(network, medium, scene, rules.plan(medium, medium.strokes, spacing), generator))
        strokes = rules.on_palette(laid.strokes, medium)
        painting = finish(draw_strokes(strokes, medium, scene.under, view, EDGE, 1.5 * EDGE), medium, view)
        loss, reconstruction = PaperLoss(subject, medium, self.settings.realism)(painting, self.decoder)
        loss = loss - _ENTROPY_BONUS * laid.entropy.mean()
        if self.discriminator is not None:
            loss = loss + self.settings.discriminator * _adversarial(self.discriminator, subject, reconstruction)
        return loss, side_by_side([picture[:1].detach() for picture in (subject, painting, reconstruction)])

    def named_parts(self, vector: Tensor) -> dict[str, Tensor]:
        shapes = {name: parameter.shape for name, parameter in self.named_parameters()}
        parts = vector.split([shape.numel() for shape in shapes.values()])
        return {name: part.view(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}


def _adversarial(discriminator: Discriminator, real: Tensor, made: Tensor) -> Tensor:
    """Least-squares GAN terms, each cut off from the other side's weights so that one sum trains both."""
    frozen = {name: weight.detach() for name, weight in discriminator.named_parameters()}
    fooling = (functional_call(discriminator, frozen, made) - 1).square().mean()
    return fooling + (discriminator(real) - 1).square().mean() + discriminator(made.detach()).square().mean()


@job
def train(
    photographs: Photographs,
    medium: Medium,
    path: Path | str,
    settings: TrainSettings | None = None,
    *,
    studio: Studio | None = None,
) -> Artist:
    """Train an artist into `path`, resuming the checkpoint there if it is of the same training."""
    run = _Run(photographs, medium, Path(path), settings or TrainSettings(), studio or Studio())
    try:
        optimize(run.problem(), run.studio)
    finally:  # on Cancel and Ctrl-C too
        artist = run.save()
    return artist


class _Run:
    def __init__(
        self, photographs: Photographs, medium: Medium, path: Path, settings: TrainSettings, studio: Studio
    ) -> None:
        self.medium, self.path, self.settings, self.studio = medium, path, settings, studio
        self.shared = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if self.shared else 0
        self.trainee = Trainee(medium, settings)
        initialise(self.trainee, torch.Generator().manual_seed(settings.seed))
        vector = nn.utils.parameters_to_vector(self.trainee.parameters()).to(studio.device)
        on_cpu = studio.device.type == "cpu"
        self.batch = settings.batch or (4 if on_cpu else 32)
        self.crop = max(settings.crop or (128 if on_cpu else 192), 32)
        self.adam = Adam(vector, rate=4e-4 * self.batch**0.33, betas=(0.9, 0.98))
        self.provenance = Provenance(
            settings=dict(settings), photographs=len(photographs.digests), training_list=photographs.list_digest
        )
        if path.exists():
            self._resume()
        studio.make_room(self.batch * self.crop**2 * 1600)
        self.pixels = photographs.pixels.to(studio.device)
        self.began = self.saved = time.monotonic()
        self.fraction = 0.0

    def _state(self) -> dict[str, Tensor]:
        return {"values": self.adam.values, "mean": self.adam.mean, "variance": self.adam.variance}

    def _resume(self) -> None:
        earlier, checkpoint = read_artist(self.path)
        assert earlier.provenance is not None
        was, length = earlier.provenance, {"minutes": 0, "steps": 0, "batch": 0, "crop": 0}
        same = (earlier.medium, was.training_list, was.settings | length)
        if same != (self.medium, self.provenance.training_list, self.provenance.settings | length):
            raise AtelierError(f"{self.path.name} holds an artist from another training: choose a new name.")
        # A finished artist has only its weights, from which a longer run goes on.
        assert earlier.networks is not None
        weights = nn.utils.parameters_to_vector(earlier.networks.parameters())
        self.adam.values[: len(weights)] = weights
        if all(name in checkpoint and checkpoint[name].shape == own.shape for name, own in self._state().items()):
            for name, own in self._state().items():
                own.copy_(checkpoint[name])
            self.adam.steps = was.steps
        self.provenance = self.provenance.model_copy(update={"steps": was.steps, "seconds": was.seconds})

    def problem(self) -> Problem:
        device, earlier = self.studio.device, self.provenance.steps
        generator = self.studio.generator((self.settings.seed + 1_000_003 * (earlier + 1) + self.rank) % 2**63)
        sample = torch.zeros(1, 3, self.crop, 3 * self.crop, device=device)
        self.steps = earlier

        def loss(vector: Tensor, _: Tensor) -> Tensor:
            crops = random_crops(self.pixels, self.batch, self.crop, generator)
            weights = self.trainee.named_parts(vector.to(half_precision(device)))
            value, shown = functional_call(self.trainee, weights, (crops, generator))
            sample.copy_(shown)
            return value

        def between(done: int) -> None:
            self.steps = earlier + done
            if time.monotonic() - self.saved > _CHECKPOINT_SECONDS:
                self.save()

        def schedule(fraction: float) -> float:
            return cosine(fraction) * min(1.0, (self.adam.steps + 1) / 30)

        share = _average if self.shared else None
        return Problem(self.adam, loss, self._progress, schedule, lambda: sample, between, generator, share)

    def _seconds(self) -> float:
        return self.provenance.seconds + time.monotonic() - self.began

    def _progress(self, _: int) -> float:
        steps, minutes = self.settings.steps, self.settings.minutes
        self.fraction = self.steps / steps if steps else self._seconds() / (60 * minutes)
        if self.shared:  # all processes must stop at the same step
            agreed = torch.full((), self.fraction, device=self.studio.device)
            distributed.broadcast(agreed, 0)
            self.fraction = float(agreed)
        return self.fraction

    def save(self) -> Artist:
        networks, finished = Networks(), self.fraction >= 1
        weights = self.trainee.named_parts(self.adam.values.half().float().cpu())
        networks.load_state_dict({name: weights[name].clone() for name in networks.state_dict()}, assign=True)
        so_far = {"steps": self.steps, "seconds": round(self._seconds(), 2), "finished": finished}
        provenance = self.provenance.model_copy(update=so_far)
        artist = Artist(self.medium, networks.requires_grad_(False), provenance, not self.settings.classic)
        if self.rank == 0:
            save_artist(artist, self.path, None if finished else self._state())
        self.saved = time.monotonic()
        return artist


def _average(gradient: Tensor) -> None:
    distributed.all_reduce(gradient)
    gradient /= distributed.get_world_size()
