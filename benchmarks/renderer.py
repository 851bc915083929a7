"""The renderer alone: forward, a squared-error loss, and backward."""

import math
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from measuring import at_least, at_most, row, seconds, square
from plain_collage import whole_canvas
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.artwork import Patch
from comfyui_atelier.core.imaging.samples import sample
from comfyui_atelier.core.render.atlas import LEVELS, Atlas
from comfyui_atelier.core.render.blends import Paste, paste
from comfyui_atelier.core.render.capacity import PairCapacity, capacity_for
from comfyui_atelier.core.render.fused import plain_torch
from comfyui_atelier.core.render.strokes import draw_strokes
from comfyui_atelier.core.render.view import View


def _differentiated(draw: Callable[[Tensor], Tensor], marks: Tensor, target: Tensor) -> Callable[[], object]:
    def step() -> object:
        values = marks.detach().requires_grad_()
        picture = draw(values)
        return torch.autograd.grad(F.mse_loss(picture, target.expand_as(picture)), values)

    return step


def stroke_step(medium: str, studio: core.Studio) -> Callable[[], object]:
    """On the 1,000 strokes of a real, refined painting at 512²."""
    subject, artist = square(sample("astronaut"), 512), core.load_artist(medium)
    strokes = core.paint(subject, artist, core.PaintSettings(strokes=1000), studio=studio).layers[0].strokes
    subject, view = subject.to(studio.device), View.whole((512, 512), capacity_for(studio))
    under = torch.full_like(subject, 0.5)
    return _differentiated(
        lambda values: draw_strokes(values, artist.medium, under, view, 1.5, 3.0).colour,
        strokes[None].to(studio.device),
        subject,
    )


def scattered(batch: int, count: int, sizes: tuple[float, float]) -> Tensor:
    chance = torch.rand(batch, count, Patch.COLUMNS, generator=torch.Generator().manual_seed(0))
    ranges = [(0, 1), (0, 1), (0, math.tau), sizes, (-0.35, 0.35), (-0.2, 0.2), *[(0.3, 1)] * 3, (0, 0), (1, 1), (0, 1)]
    low, high = torch.tensor(ranges).T
    return low + (high - low) * chance


def patch_step(
    library: core.Library, patches: Tensor, how: Paste, side: int, device: torch.device
) -> Callable[[], object]:
    cutouts, view = library.cutouts, View.whole((side, side), None if device.type == "cpu" else PairCapacity(device))
    atlas = Atlas(
        cutouts, [(source, level) for source in range(len(cutouts)) for level in (*range(13), LEVELS)], device
    )
    sources = (torch.arange(patches.shape[1], device=device) % len(cutouts)).expand(len(patches), -1)
    under, target = torch.zeros((), device=device), square(sample("astronaut"), side).to(device)
    return _differentiated(
        lambda values: paste(values, sources, atlas, how, under, view)[0], patches.to(device), target
    )


def run(data: Path, y: float) -> None:
    cpu = core.Studio("cpu")
    for medium, target in (("flat", 0.03), ("oil", 0.06)):
        step = stroke_step(medium, cpu)
        at_most(f"1,000 `{medium}` strokes at 512²", seconds(step, 50) / y, target, "Y")
    with plain_torch():
        row("the same `oil` strokes without Numba", f"{seconds(step, 3) / y:.2f} Y")

    # The paper's code draws patches a tenth to a fifth of the canvas long, from copies at the larger size.
    library, patches = core.Library.from_folder(data / "patches" / "animals"), scattered(2, 100, (0.05, 0.1))
    small = [type(cutout)(cutout.name, cutout.thumbnail(45)) for cutout in library.cutouts]
    plain = whole_canvas(small, torch.arange(100) % len(small), (224, 224))
    theirs = seconds(
        _differentiated(lambda values: plain(values, "opacity"), patches, square(sample("astronaut"), 224))
    )
    ours = seconds(patch_step(library, patches, Paste("opacity"), 224, cpu.device), 50)
    row("2 × 100 patches at 224²", f"{ours / y:.4f} Y; over the whole canvas {theirs / y:.2f} Y")
    at_least("patches against the whole-canvas method", theirs / ours, 100, "×")
