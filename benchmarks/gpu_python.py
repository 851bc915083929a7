"""The GPU's figures through Python. `gpu.py` runs this under each allocator."""

from collections.abc import Callable

import renderer
import torch
from measuring import at_most, row, seconds, square

from comfyui_atelier import core
from comfyui_atelier.core.imaging.samples import sample
from comfyui_atelier.core.optim.cuda_graph import GraphedStep
from comfyui_atelier.core.render.blends import Paste
from comfyui_atelier.core.render.fused import plain_torch


def replayed(step: Callable[[], object], device: torch.device) -> float:
    """Milliseconds a step, run as the loop runs it."""
    with GraphedStep(step, device, None, capture=True) as replay:
        return seconds(lambda: [replay() for _ in range(50)]) * 20


def jobs(studio: core.Studio) -> dict[str, tuple[Callable[[], object], float | None]]:
    """Each makes its final picture, and has a target in seconds or none."""
    large, small, gravel = (
        square(sample("astronaut"), 1024),
        square(sample("coffee"), 512),
        square(sample("gravel"), 512),
    )
    library, regions = core.Library.built_in(), core.grid_regions("sun | sky | moon\ntrees | a hill | trees\na meadow")

    def painting(style: str, **settings: object) -> Callable[[], object]:
        artist, chosen = core.load_artist(style), core.PaintSettings(**settings)
        return lambda: core.render_artwork(core.paint(large, artist, chosen, studio=studio), studio=studio)

    def collage(prompt: str, **more: object) -> Callable[[], object]:
        chosen = core.CollageSettings(prompt=prompt)
        return lambda: core.render_artwork(
            core.make_collage(library, chosen, studio=studio, **more).artwork, studio=studio
        )

    return {
        "1024² `oil` painting, 4,000 strokes, `fine`": (painting("oil", strokes=4000, effort="fine"), 1),
        "1024² `flat` painting, 4,000 strokes, `fine`": (painting("flat", strokes=4000, effort="fine"), 1),
        "1024² painting on defaults": (painting("oil"), 0.2),
        "collage on defaults": (collage("a rooster"), 1.5),
        "3×3 composition": (collage("a landscape", regions=regions), None),
        "collage of a target picture": (collage("", target=small), None),
        "512² imagination on defaults": (lambda: core.imagine(small, gravel, studio=studio), 1),
    }


def run(studio: core.Studio) -> None:
    patches = renderer.scattered(1, 300, (0.02, 0.1))
    steps = {
        "1,000 `flat` strokes": renderer.stroke_step("flat", studio),
        "1,000 `oil` strokes": renderer.stroke_step("oil", studio),
        "300 patches with shadows": renderer.patch_step(
            core.Library.built_in(), patches, Paste("paper", 0.4), 512, studio.device
        ),
    }
    for name, step in steps.items():
        at_most(f"renderer, 512², {name}", replayed(step, studio.device), 1, "ms")
        with plain_torch():
            at_most("the same without Triton", replayed(step, studio.device), 5, "ms")
    for name, (job, target) in jobs(studio).items():
        if studio.device.type == "cuda":
            torch.cuda.reset_peak_memory_stats()
        took = seconds(job, 3)
        peak = f", {torch.cuda.max_memory_reserved() / 1e9:.1f} GB" if studio.device.type == "cuda" else ""
        row(name, f"{took:.2f} s{peak}", f"{target} s" if target else "", target and took <= target)
