"""Collage: whether the subject reads from afar, and the cut-outs from close by. SigLIP is the judge."""

import statistics
from collections.abc import Iterable
from pathlib import Path

import collage_measures as measured
from judge import Judge
from measuring import at_least, at_most, keep, photographs, row, timed

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import from_image, resize
from comfyui_atelier.core.imaging.samples import sample

CPU = core.Studio("cpu")
SEEDS = range(3)
FIGURES = ("elephant", "giraffe", "butterfly", "teapot", "guitar", "sailboat", "snail", "peacock", "octopus", "rabbit")
OTHER_NAMES = (
    "cat dog horse cow pig sheep rooster duck owl fish whale turtle frog snake spider crab camel deer tree flower "
    "mushroom pear house car bicycle airplane chair umbrella key shoe"
)
SCENES = ("underwater coral", "a city skyline at night", "a desert at sunset")
COMPOSITION = """sky with sun | sky | sky with moon
    pine trees | a snowy mountain | pine trees
    red poppies | a lake | a green meadow"""
PAPER = {"start": "random", "blend": "masked", "recolour": 1, "distortion": 1, "ground": "black"}


def library(data: Path, *names: str) -> core.Library:
    return core.Library.merged(core.Library.from_folder(data / "patches" / name) for name in names)


def made(cutouts: core.Library | None = None, given: dict | None = None, **settings: object) -> core.Artwork:
    return core.make_collage(cutouts, core.CollageSettings(**settings), studio=CPU, **given or {}).artwork


def spread(figures: Iterable[float]) -> str:
    figures = list(figures)
    return f"{statistics.mean(figures):.3f} ({min(figures):.3f} to {max(figures):.3f}, of {len(figures)})"


def figures(_: Path, y: float) -> None:
    judge, names, right, times = Judge(), [*FIGURES, *OTHER_NAMES.split()], [], []
    silhouettes = judge.meanings([f"a silhouette of a {name}" for name in names])
    made(prompt="a bull", steps=1)
    for seed in SEEDS:
        for index, name in enumerate(FIGURES):
            took, artwork = timed(lambda name=name, seed=seed: made(prompt=f"a {name}", seed=seed))
            keep(f"{name} {seed}", core.render_artwork(artwork))
            outline = 1 - measured.silhouette(artwork).expand(1, 3, -1, -1)
            right.append(int((silhouettes @ judge.see(outline)).argmax()) == index)
            times.append(took / y)
    at_least(f"outlines ranked first among 40 names, of ten, over {len(SEEDS)} seeds", sum(right) / len(SEEDS), 8)
    at_most("a prompted figure", statistics.median(times), 25, "Y")


def scenes(_: Path, y: float) -> None:
    judge, times = Judge(), []
    for prompt in SCENES:
        runs = [timed(lambda prompt=prompt, seed=seed: made(prompt=prompt, seed=seed)) for seed in SEEDS]
        pictures = [core.render_artwork(artwork) for _, artwork in runs]
        keep(prompt, pictures[0])
        row(f"“{prompt}”", spread(float(judge(picture, prompt)) for picture in pictures))
        times += [took / y for took, _ in runs]
    at_most("a prompted scene", statistics.median(times), 60, "Y")
    took, artwork = timed(lambda: made(given={"regions": core.grid_regions(COMPOSITION)}, prompt="a landscape"))
    keep("composition", core.render_artwork(artwork))
    at_most("a 3×3 composition", took / y, 400, "Y")


def pictures(data: Path, y: float) -> None:
    libraries, results = (library(data, "fruit"), library(data, "plants", "objects"), library(data, "animals")), []
    for number, target in enumerate(photographs(data)[::2]):
        took, artwork = timed(lambda target=target, number=number: made(libraries[number % 3], {"target": target}))
        keep(f"picture {number}", picture := core.render_artwork(artwork))
        assert measured.keeps_hues(artwork.layers[0])
        shares = measured.commonest_share(artwork), measured.visibility(artwork)
        results.append((*shares, measured.from_afar(picture, target), took / y))
    variety, visibility, from_afar, times = zip(*results, strict=True)
    row("the commonest cut-out's share", spread(variety), "0.08", statistics.mean(variety) <= 0.08)
    row("how much of a patch shows, lower quartile", spread(visibility), "0.55", statistics.mean(visibility) >= 0.55)
    row("SSIM from afar", spread(from_afar), "0.8", statistics.mean(from_afar) >= 0.8)
    at_most("a collage of a picture", statistics.median(times), 20, "Y")


def matching(data: Path, _: float, steps: int = 150) -> None:
    """What evolution gains towards a picture, where a step is cheap and the score has no noise."""
    cutouts, target = library(data, "animals"), resize(from_image(sample("coffee")), (160, 240))
    arms = {
        f"one collage, {2 * steps} steps": {"steps": 2 * steps},
        f"the better of two, {steps} steps": {"steps": steps, "population": 2, "evolve_every": 2 * steps},
        f"two that evolve, {steps} steps": {"steps": steps, "population": 2, "evolve_every": 8},
    }
    for name, arm in arms.items():
        settings = (core.CollageSettings(seed=seed, layout="scene", **PAPER, **arm) for seed in range(2))
        scores = (core.make_collage(cutouts, each, target=target, studio=CPU).scores[-1] for each in settings)
        row(name, ", ".join(f"{score:.2f} dB" for score in scores))


def evolution(data: Path, _: float, steps: int = 500) -> None:
    """The paper's method, with the same number of the critic's views spent on one collage or shared between two."""
    judge, cutouts, prompt = Judge(), library(data, "animals"), "underwater coral"
    arms = {
        f"one collage, {2 * steps} steps": {"steps": 2 * steps},
        f"two that evolve, {steps} steps": {"steps": steps, "population": 2, "evolve_every": steps // 20},
    }
    for name, settings in arms.items():
        results = [core.render_artwork(made(cutouts, prompt=prompt, seed=seed, **PAPER, **settings)) for seed in SEEDS]
        keep(name, results[0])
        row(name, spread(float(judge(picture, prompt)) for picture in results))
