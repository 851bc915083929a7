"""The yardstick, timing, the benchmark pictures, and the table that results are printed in."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from stand_ins import VitB32
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.files.images import list_images, read_image
from comfyui_atelier.core.imaging.pictures import cover, from_image
from comfyui_atelier.core.imaging.samples import sample

_RESULTS = Path(__file__).parents[1] / "build" / "benchmarks"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    began = time.perf_counter()
    result = work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - began, result


def seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    """The median, after one call that is left out."""
    work()
    return statistics.median(timed(work)[0] for _ in range(repeats))


def yardstick() -> float:
    """Y: a frozen fp32 ViT-B/32, forward and backward over four 224² images, on all cores."""
    tower = VitB32().visual.eval().requires_grad_(False)
    pictures = torch.rand(4, 3, 224, 224, requires_grad=True)
    return seconds(lambda: tower(pictures).sum().backward(), 7)


def square(image: Image.Image, side: int) -> Tensor:
    return from_image(ImageOps.fit(image, (side, side), Image.Resampling.LANCZOS))


def portraits(count: int) -> list[Tensor]:
    """Crops of the astronaut at 1024². A GPU's libraries plan anew for each shape, as for each new close-up."""
    return [square(sample("astronaut").crop((6 * at, 0, 512 - 6 * at, 512 - 12 * at)), 1024) for at in range(count)]


def pan(frames: int) -> Tensor:
    """A clip at 1280 × 720 that moves across the astronaut, 4 px a frame."""
    scene = square(sample("astronaut"), 1280 + 4 * frames)
    return torch.cat([scene[..., :720, 4 * at : 4 * at + 1280] for at in range(frames)])


def photographs(data: Path, side: int = 512) -> list[Tensor]:
    return [square(read_image(path), side) for path in list_images(data / "photos" / "test")]


def untuned(data: Path, number: int, size: tuple[int, int]) -> Tensor:
    """A photograph from the training folder, which no default was tuned on."""
    return cover(core.load_picture(list_images(data / "photos" / "train")[number]), size)


def row(work: str, figure: str, target: str = "", met: bool | None = None) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"| {work} | {figure} | {target} | {verdict} |", flush=True)


def at_most(work: str, figure: float, target: float, unit: str) -> None:
    row(work, f"{figure:.3g} {unit}", f"{target:g} {unit}", figure <= target)


def at_least(work: str, figure: float, target: float, unit: str = "") -> None:
    row(work, f"{figure:.4g} {unit}", f"{target:g} {unit}", figure >= target)


def keep(name: str, artwork_or_picture: Any) -> None:
    """Leave a result in build/benchmarks, to be looked at."""
    if isinstance(artwork_or_picture, Tensor | Image.Image):
        core.save_picture(artwork_or_picture, _RESULTS / f"{name}.png")
    else:
        core.export_artwork(artwork_or_picture, _RESULTS / f"{name}.png")
