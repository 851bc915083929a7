"""Collage: the independent judge's score for time."""

import statistics
from pathlib import Path

import renderer
import torch
from judge import Judge
from measuring import at_least, at_most, keep, photographs, row, seconds, timed

from comfyui_atelier import core
from comfyui_atelier.core.render.blends import Paste

CPU = core.Studio("cpu")
JOBS = {"a human face": "fruit", "underwater coral": "animals", "a bull": "plants"}
ARNHEIM = {"a human face": 0.041, "underwater coral": 0.070}  # its best in 500 steps, which take 3,300 Y
SEEDS = (0, 1)
SHORT = 20  # steps
UNSEEN = {
    "an owl": None, "a sailing ship": None, "a lighthouse": None, "a peacock": "plants", "a sunflower": "animals",
    "a giraffe": "objects", "a goldfish": "plants", "a teapot": "fruit", "a bicycle": None, "a mushroom": "fruit",
}  # fmt: skip


def library(data: Path, name: str | None) -> core.Library:
    return core.Library.from_folder(data / "patches" / name) if name else core.Library.built_in()


def made(
    cutouts: core.Library, regions: tuple = (), target: object = None, **settings: object
) -> tuple[core.Artwork, torch.Tensor]:
    artwork = core.make_collage(
        cutouts, core.CollageSettings(**settings), regions=regions, target=target, studio=CPU
    ).artwork
    return artwork, core.render_artwork(artwork, studio=CPU)


def run(data: Path, y: float) -> None:
    judge, libraries = Judge(), {prompt: library(data, name) for prompt, name in JOBS.items()}
    made(libraries["a bull"], prompt="a bull", steps=2)

    def scored(prompt: str, **settings: object) -> tuple[float, float, core.Artwork]:
        runs = [
            timed(lambda seed=seed: made(libraries[prompt], prompt=prompt, seed=seed, **settings)) for seed in SEEDS
        ]
        for seed, (_, (_, picture)) in zip(SEEDS, runs, strict=True):
            keep(f"{prompt} {seed} {settings.get('steps', 'default')}", picture)
        score = statistics.mean(float(judge(picture, prompt)) for _, (_, picture) in runs)
        return score, statistics.mean(took for took, _ in runs) / y, runs[0][1][0]

    for prompt, best in ARNHEIM.items():
        score, took, _ = scored(prompt, steps=SHORT)
        row(
            f"“{prompt}”, {SHORT} steps", f"{score:.3f} in {took:.1f} Y", f"{best} in 16 Y", score > best and took <= 16
        )
    results = {prompt: scored(prompt) for prompt in JOBS}
    for prompt, (score, _, _) in results.items():
        row(f"“{prompt}” on defaults", f"{score:.3f}, from {scored(prompt, steps=0)[0]:.3f}")
    score, took = (statistics.mean(result[column] for result in results.values()) for column in (0, 1))
    row("their mean", f"{score:.4f} in {took:.0f} Y", "0.115 in 120 Y", score >= 0.115 and took <= 120)

    layer = results["a human face"][2].layers[0]
    drawing = seconds(
        renderer.patch_step(
            libraries["a human face"], layer.patches[None], Paste("paper", layer.shadow), 224, CPU.device
        ),
        30,
    )
    at_most("the renderer's share of a step", 100 * drawing / y / (took / core.CollageSettings().steps), 10, "%")
    target = photographs(data)[13]
    at_most(
        "300 patches on a target picture",
        seconds(lambda: made(libraries["a human face"], target=target), 1) / y,
        20,
        "Y",
    )


def composition(data: Path, y: float) -> None:
    rows = """the sun in a blue sky | white clouds in a blue sky | the moon in a blue sky
        pine trees | a snowy mountain | pine trees
        red poppies | a lake | a green meadow"""
    cutouts = library(data, None)
    made(cutouts, prompt="a landscape", steps=1)
    took, (_, picture) = timed(lambda: made(cutouts, core.grid_regions(rows), prompt="a mountain landscape"))
    keep("composition", picture)
    at_most("a 3×3 composition", took / y, 400, "Y")


def unseen_prompts(data: Path, _: float) -> None:
    judge, right = Judge(), 0
    for index, (prompt, name) in enumerate(UNSEEN.items()):
        picture = made(library(data, name), prompt=prompt)[1]
        keep(prompt, picture)
        right += int(judge(picture, *UNSEEN).argmax() == index)
        row(f"“{prompt}”", f"{float(judge(picture, prompt)):.3f}")
    at_least("unseen prompts that the judge picks out, of ten", right, 9)
