"""An artist's training photographs, and random crops of them."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from ...files.images import list_images, read_image
from ...imaging.pictures import cover, from_image, opaque
from ...runtime import limits
from ...runtime.errors import AtelierError
from ...runtime.studio import Studio
from .settings import SIDE

SAMPLE_SUFFIX = ".sample.png"  # of the paintings that a training leaves beside its artist, perhaps among these
_MOST = 20_000


@dataclass(frozen=True)
class Photographs:
    pixels: Tensor  # [N, 3, SIDE, SIDE] uint8
    digests: tuple[str, ...]

    @classmethod
    def from_folder(cls, folder: Path | str, *, studio: Studio | None = None) -> "Photographs":
        paths, studio = list_images(Path(folder), but=SAMPLE_SUFFIX), studio or Studio("cpu")
        limits.at_most(len(paths), _MOST, "training photographs")
        squares = []
        for path in paths:
            studio.check()
            squares.append(_square(from_image(read_image(path, at_least=SIDE))))
        return cls(torch.cat(squares), tuple(hashlib.sha256(path.read_bytes()).hexdigest() for path in paths))

    @classmethod
    def from_pictures(cls, pictures: Tensor | Sequence[Tensor]) -> "Photographs":
        """A batch, or several of any sizes."""
        batches = pictures if isinstance(pictures, Sequence) else [pictures]
        limits.at_most(len(batches), _MOST, "training photographs")
        if not batches:
            raise AtelierError("Training needs at least one photograph.")
        pixels = torch.cat([_square(picture) for batch in batches for picture in opaque(batch).split(1)])
        return cls(pixels, tuple(hashlib.sha256(square.numpy().tobytes()).hexdigest() for square in pixels))

    @classmethod
    def built_in(cls) -> "Photographs":
        """A few that scikit-image ships. They are enough for an artist that begins with another's weights."""
        from skimage import data

        names = ("astronaut", "chelsea", "coffee", "rocket", "camera", "coins")
        return cls.from_pictures(
            [from_image(each) for each in (*(getattr(data, n)() for n in names), data.stereo_motorcycle()[0])]
        )

    def __add__(self, other: "Photographs") -> "Photographs":
        limits.at_most(len(self.digests) + len(other.digests), _MOST, "training photographs")
        return Photographs(torch.cat([self.pixels, other.pixels]), self.digests + other.digests)

    @property
    def list_digest(self) -> str:
        return hashlib.sha256("".join(f"{digest}\n" for digest in sorted(self.digests)).encode()).hexdigest()


def _square(picture: Tensor) -> Tensor:
    return cover(opaque(picture).cpu(), (SIDE, SIDE)).mul(255).round().to(torch.uint8).contiguous()


def random_crops(pixels: Tensor, count: int, side: int, generator: torch.Generator) -> Tensor:
    """Zoomed, tilted, mirrored and re-exposed, so that a few hundred photographs go a long way."""
    device = pixels.device
    chosen = pixels[torch.randint(len(pixels), (count,), generator=generator, device=device)] / 255
    uniform = torch.rand(count, 10, generator=generator, device=device) * 2 - 1
    zoom, tilt = (0.9 * side / SIDE) ** (0.5 + 0.5 * uniform[:, 0]), uniform[:, 1] * math.radians(12)
    cos, sin, mirror, slack = zoom * tilt.cos(), zoom * tilt.sin(), uniform[:, 2].sign(), 1 - zoom
    t = torch.linspace(-1, 1, 2 * side, device=device)
    x, y = mirror[:, None, None] * t, t[:, None]
    cos, sin, right, down = torch.stack([cos, sin, slack * uniform[:, 3], slack * uniform[:, 4]])[..., None, None]
    grid = torch.stack([cos * x - sin * y + right, sin * x + cos * y + down], -1)
    crops = F.avg_pool2d(F.grid_sample(chosen, grid, padding_mode="reflection", align_corners=False), 2)
    gamma, gain = (0.25 * uniform[:, 5:6]).exp(), 1 + 0.1 * uniform[:, 6:7] + 0.06 * uniform[:, 7:]
    return (crops ** gamma[..., None, None] * gain[..., None, None]).clamp(0, 1)
