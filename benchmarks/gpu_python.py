"""The GPU's figures through Python. `gpu.py` runs this under each allocator."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from unittest.mock import patch

import renderer
import torch
from measuring import at_most, pan, portraits, row, seconds, square, timed

from comfyui_atelier import core
from comfyui_atelier.core.imaging.samples import sample
from comfyui_atelier.core.optim.cuda_graph import GraphedStep
from comfyui_atelier.core.render import fused
from comfyui_atelier.core.render.blends import Paste

_FRAMES = 24
_LITTLE_MEMORY = 1.5e9  # bytes


def without_triton() -> AbstractContextManager[object]:
    return patch.object(fused, "_triton", lambda _: None)


@contextmanager
def little_memory(device: torch.device) -> Iterator[None]:
    """As when a diffusion model has taken the rest."""
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    taken = torch.empty(int(torch.cuda.mem_get_info(device)[0] - _LITTLE_MEMORY), dtype=torch.uint8, device=device)
    yield
    del taken
    torch.cuda.empty_cache()


def replayed(step: Callable[[], object], device: torch.device) -> float:
    """Milliseconds a step, run as the loop runs it."""
    with GraphedStep(step, device, None, capture=fused.drawing_device(device) == device) as replay:
        return seconds(lambda: [replay() for _ in range(30)], 3) / 30 * 1000


def renderer_steps(studio: core.Studio) -> dict[str, float]:
    patches, paper = renderer.scattered(1, 300, (0.02, 0.1)), Paste("paper", 0.4)
    steps = {
        "1,000 `flat` strokes": renderer.stroke_step("flat", studio),
        "1,000 `oil` strokes": renderer.stroke_step("oil", studio),
        "300 patches with shadows": renderer.patch_step(core.Library.built_in(), patches, paper, 512, studio.device),
    }
    return {name: replayed(step, studio.device) for name, step in steps.items()}


def jobs(studio: core.Studio) -> dict[str, Callable[[], object]]:
    """Each makes its final picture."""
    subjects = itertools.cycle(portraits(15))
    small, gravel, clip = square(sample("coffee"), 512), square(sample("gravel"), 512), pan(_FRAMES)
    library = core.Library.built_in()

    def painting(style: str, **settings: object) -> Callable[[], object]:
        artist, chosen = core.load_artist(style), core.PaintSettings(**settings)
        return lambda: core.render_artwork(core.paint(next(subjects), artist, chosen, studio=studio), studio=studio)

    def collage(prompt: str, **more: object) -> Callable[[], object]:
        chosen = core.CollageSettings(prompt=prompt)
        return lambda: core.render_artwork(
            core.make_collage(library, chosen, studio=studio, **more).artwork, studio=studio
        )

    return {
        "1024² painting on defaults": painting("oil"),
        "1024² `woodcut`": painting("woodcut"),
        "1024² `oil` painting, 4,000 strokes, `fine`": painting("oil", strokes=4000, effort="fine"),
        "collage on defaults": collage("a rooster"),
        "collage of a target picture": collage("", target=small),
        "512² imagination on defaults": lambda: core.imagine(small, gravel, studio=studio),
        f"{_FRAMES} frames at 1280 × 720": lambda: list(core.animate(clip, core.load_artist("oil"), studio=studio)),
    }


def invention(studio: core.Studio, **settings: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        core.invent(Path(folder, "new.safetensors"), core.TrainSettings(**settings), studio=studio)


def peak_memory(job: Callable[[], object]) -> float:
    """In GB."""
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    job()
    return torch.cuda.max_memory_reserved() / 1e9


def run(studio: core.Studio) -> None:
    for name, took in renderer_steps(studio).items():
        at_most(f"renderer, 512², {name}", took, 1, "ms")
    with without_triton():
        for name, took in renderer_steps(studio).items():
            at_most(f"renderer, 512², {name}, without Triton", took, 5, "ms")
    for name, job in jobs(studio).items():
        took = seconds(job, 3)
        with without_triton():
            row(name, f"{took:.2f} s; {timed(job)[0]:.2f} s without Triton")


def memory(studio: core.Studio) -> None:
    """A job that can't finish in little memory raises its error."""
    for name, job in (jobs(studio) | {"a new style": lambda: invention(studio, steps=20)}).items():
        at_most(f"{name}: its peak", peak_memory(job), 3, "GB")
        with little_memory(studio.device):
            row(f"the same with {_LITTLE_MEMORY / 1e9} GB free", f"{timed(job)[0]:.2f} s")
