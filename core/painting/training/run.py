"""Trains an artist and its decoder from photographs: the job behind TrainArtist and `atelier train`.

All weights live in one flat vector, so the one loop trains them, and sharing a gradient between
processes is one all-reduce.
"""

import math
import time
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.func import functional_call

from ...artwork import Medium
from ...optim.loop import Problem, optimize
from ...optim.optimisers import Adam
from ...optim.schedules import cosine
from ...render.capacity import capacity_for
from ...runtime.jobs import job
from ...runtime.memory import in_smaller_pieces
from ...runtime.studio import Studio
from ..artist import Artist, Networks, Provenance
from ..media import shipped_name
from ..networks import initialise
from .checkpoints import CheckpointFile
from .distributed import ProcessGroup
from .model import TrainingModel, named_parts
from .photographs import Photographs, random_crops
from .polishing import polished_decoder
from .preview import progress_picture
from .settings import TrainSettings

_MINUTES, _MINUTES_FROM_A_START = 30.0, 3.0
_TOGETHER = 0.88  # the share of the time before the decoder is polished
_STEPS_EARNING_A_PAINTING = 10  # to polish the decoder on
_BYTES_PER_PIXEL = 1600  # of a crop, during a step
_RATE, _RATE_BY_BATCH = 4e-4, 0.33  # Adam's step, and the power of the batch that it grows by
_RATE_BY_FREEDOM = 1.5  # a new, free artist has further to go from the classic technique
_WARM_UP_STEPS = 30
_ALL_BUT_A_STEP = 0.999
_CHECKPOINT_SECONDS = 60


@job
def train(
    photographs: Photographs,
    medium: Medium,
    path: Path | str,
    settings: TrainSettings | None = None,
    *,
    start: Artist | None = None,
    studio: Studio | None = None,
) -> Artist:
    """Train an artist into `path`, resuming the checkpoint there if it is of the same training.

    A new training begins with the weights of `start`, if it is given. The artist's `file` says where it was saved.
    """
    settings, studio = settings or TrainSettings(), studio or Studio()
    settings = settings.but(minutes=settings.minutes or (_MINUTES_FROM_A_START if start else _MINUTES))
    group, (batch, crop) = ProcessGroup(studio.device), (4, 128) if studio.device.type == "cpu" else (32, 192)
    batch, crop = settings.batch or batch, max(settings.crop or crop, 32)
    studio.make_room(batch * crop**2 * _BYTES_PER_PIXEL)
    least = batch if settings.batch or not group.alone else 1
    batch = max(min(batch, studio.free_memory() // (crop**2 * _BYTES_PER_PIXEL)), least)

    file = CheckpointFile(Path(path))

    def attempt(batch: int) -> Artist:
        """One that runs out of memory leaves a checkpoint, from which the next goes on."""
        run = _Run(photographs, medium, file, start, settings, (batch, crop), group, studio)
        try:
            optimize(run.problem(), studio.part(0, _TOGETHER))
            run.polish()
        finally:  # on Cancel and Ctrl-C too
            artist = run.save()
        return artist

    return in_smaller_pieces(attempt, batch, least)


class _Run:
    def __init__(
        self,
        photographs: Photographs,
        medium: Medium,
        file: CheckpointFile,
        start: Artist | None,
        settings: TrainSettings,
        batch_and_crop: tuple[int, int],
        group: ProcessGroup,
        studio: Studio,
    ) -> None:
        self.file, self.settings, self.group, self.studio = file, settings, group, studio
        self.batch, self.crop = batch_and_crop
        self.provenance = Provenance(
            settings=dict(settings),
            photographs=len(photographs.digests),
            training_list=photographs.list_digest,
            shipped_medium=shipped_name(medium),
            started_from=start.provenance if start else None,
        )
        earlier, state = file.resumed(medium, self.provenance) or (None, {})
        self.medium = earlier.medium if earlier else medium
        self.model = TrainingModel(self.medium, settings)
        initialise(self.model, torch.Generator().manual_seed(settings.seed))
        vector = nn.utils.parameters_to_vector(self.model.parameters()).to(studio.device)
        rate = _RATE * (1 + _RATE_BY_FREEDOM * self.medium.freedom * (start is None)) * self.batch**_RATE_BY_BATCH
        self.adam = Adam(vector, rate, betas=(0.9, 0.98))
        if (source := earlier or start) and source.networks:
            weights = nn.utils.parameters_to_vector(source.networks.parameters())
            self.adam.values[: len(weights)] = weights
        self.longer = False  # whether more minutes are asked for than a finished training had
        if earlier and earlier.provenance:
            self._resume(earlier.provenance, state)
        self.pixels = photographs.pixels.to(studio.device)
        self.began = self.saved = time.monotonic()
        self.fraction, self.steps, self.finished = 0.0, self.provenance.steps, self.provenance.finished
        self.polishing_seconds = self.provenance.polishing_seconds
        self.generator = studio.generator((settings.seed + 1_000_003 * (self.steps + 1) + group.rank) % 2**63)

    def _state(self) -> dict[str, Tensor]:
        return {"values": self.adam.values, "mean": self.adam.mean, "variance": self.adam.variance}

    def _resume(self, was: Provenance, state: dict[str, Tensor]) -> None:
        """A finished artist has only its weights, from which a longer run goes on."""
        if all(name in state and state[name].shape == own.shape for name, own in self._state().items()):
            for name, own in self._state().items():
                own.copy_(state[name])
            self.adam.steps = was.steps
        by_the_clock = not (self.settings.steps or was.settings.get("steps"))
        self.longer = was.finished and by_the_clock and self.settings.minutes > was.settings.get("minutes", math.inf)
        self.provenance = was.model_copy(update={"settings": self.provenance.settings})

    def problem(self) -> Problem:
        device, earlier, generator = self.studio.device, self.provenance.steps, self.generator
        capacity = capacity_for(self.studio)
        recent, losses = torch.zeros(2, device=device), list[float]()  # the loss's sum and count since the last preview

        def loss(vector: Tensor, fraction: Tensor) -> Tensor:
            crops = random_crops(self.pixels, self.batch, self.crop, generator)
            weights = named_parts(self.model, vector.to(self.studio.dtype))
            value = functional_call(self.model, weights, (crops, generator, capacity, fraction))
            recent.add_(torch.stack([value.detach(), torch.ones_like(value)]))
            return value

        def preview() -> Tensor:
            losses.append(float(recent[0] / recent[1]))
            recent.zero_()
            return progress_picture(
                self._artist(self.provenance), self.pixels[:1], losses, self.steps - earlier, device
            )

        def between(done: int) -> None:
            self.steps, self.finished = earlier + done, False
            if time.monotonic() - self.saved > _CHECKPOINT_SECONDS:
                self.save()

        def schedule(fraction: float) -> float:
            return cosine(fraction) * min(1.0, (self.adam.steps + 1) / _WARM_UP_STEPS)

        return Problem(
            self.adam, loss, self._progress, schedule, preview, between, generator, self.group.share, capacity
        )

    def polish(self) -> None:
        """It lowers the plain error alone, which would undo a discriminator's work."""
        if self.fraction >= 1 and not self.finished and not self.settings.discriminator:
            paintings, studio = self.steps // _STEPS_EARNING_A_PAINTING + 1, self.studio.part(_TOGETHER, 1)
            seconds = math.inf if self.settings.steps else 60 * self.settings.minutes * (1 - _TOGETHER)
            seconds, began = max(seconds - self.polishing_seconds, 0), time.monotonic()
            weights = polished_decoder(self.save(), self.pixels, paintings, seconds, self.generator, self.group, studio)
            self.polishing_seconds += time.monotonic() - began
            own = named_parts(self.model, self.adam.values)
            for name, weight in weights.items():
                own[f"decoder.{name}"].copy_(weight)
        self.finished |= self.fraction >= 1

    def _seconds(self) -> float:
        return self.provenance.seconds + time.monotonic() - self.began

    def _progress(self, done: int) -> float:
        if self.settings.steps:
            fraction = self.steps / self.settings.steps
        else:
            fraction = (self._seconds() - self.polishing_seconds) / (60 * self.settings.minutes * _TOGETHER)
        self.fraction = self.group.agreed(min(fraction, _ALL_BUT_A_STEP) if self.longer and not done else fraction)
        return self.fraction

    def _artist(self, provenance: Provenance) -> Artist:
        networks, weights = Networks(), named_parts(self.model, self.adam.values.half().float().cpu())
        networks.load_state_dict({name: weights[name].clone() for name in networks.state_dict()}, assign=True)
        return Artist(self.medium, networks.requires_grad_(False), provenance, not self.settings.classic)

    def save(self) -> Artist:
        provenance = self.provenance
        unchanged = provenance.finished and self.steps == provenance.steps
        if not unchanged:
            seconds = {"seconds": round(self._seconds(), 2), "polishing_seconds": round(self.polishing_seconds, 2)}
            provenance = provenance.model_copy(update={"steps": self.steps, "finished": self.finished, **seconds})
        artist = self._artist(provenance)
        if self.group.rank == 0 and not unchanged:
            self.file.write(artist, None if self.finished else self._state())
        self.saved = time.monotonic()
        return replace(artist, file=self.file.path)
