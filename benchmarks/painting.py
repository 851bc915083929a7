"""Painting: fidelity for time, and whether the artists and decoders have learned anything."""

import statistics
import tempfile
from pathlib import Path

import torch
from measuring import at_most, photographs, row, seconds, square, timed
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import blur
from comfyui_atelier.core.imaging.samples import sample
from comfyui_atelier.core.objectives.pixels import psnr

CPU = core.Studio("cpu")
# Trained as weights/README.md says, and not shipped.


def painted(subject: Tensor, artist: core.Artist, **settings: object) -> Tensor:
    return core.render_artwork(core.paint(subject, artist, core.PaintSettings(**settings), studio=CPU), studio=CPU)


def fidelity(subjects: list[Tensor], artist: core.Artist, effort: str, y: float) -> tuple[float, float]:
    runs = [timed(lambda s=s: painted(s, artist, effort=effort, strokes=1000)) for s in subjects]
    scores = [psnr(picture, subject) for (_, picture), subject in zip(runs, subjects, strict=True)]
    return statistics.mean(scores), statistics.mean(took for took, _ in runs) / y


def run(data: Path, y: float) -> None:
    subjects, flat = photographs(data), core.load_artist("flat")
    painted(subjects[0], flat)
    classic, _ = fidelity(subjects, core.Artist(flat.medium), "instant", y)
    for effort, decibels, budget in (("instant", classic + 2, 1), ("quick", 31, 3), ("fine", 33, 20)):
        score, took = fidelity(subjects, flat, effort, y)
        row(
            f"`flat`, `{effort}`",
            f"{score:.2f} dB in {took:.2f} Y",
            f"{decibels:.2f} dB in {budget} Y",
            score >= decibels and took <= budget,
        )
    row("`flat`, the classic technique", f"{classic:.2f} dB")
    for name in ("astronaut", "coffee"):
        scores = [fidelity([square(sample(name), 512)], flat, effort, y)[0] for effort in ("quick", "fine")]
        row(f"{name}, `quick` and `fine`", f"{scores[0]:.1f} and {scores[1]:.1f} dB")

    large = photographs(data, 1024)[4]
    for name in core.MEDIA:
        took = seconds(lambda name=name: painted(large, core.load_artist(name)), 1) / y
        at_most(f"a 1024² `{name}` painting on defaults", took, 4 if name == "oil" else 8, "Y")

    training = core.Photographs.from_pictures(torch.cat(subjects))
    with tempfile.TemporaryDirectory() as folder:
        took, _ = timed(
            lambda: core.train(
                training,
                core.MEDIA["oil"],
                Path(folder, "a"),
                core.TrainSettings(steps=40, batch=4, crop=128),
                studio=CPU,
            )
        )
    at_most("training, a 128² image of 200 strokes", took / 160 / y, 0.4, "Y")


def best_blur_and_colour_map(painting: Tensor, subject: Tensor) -> float:
    """The least mean error of any of ten blurs followed by an affine colour map, fitted to these very pairs."""
    wanted, errors = subject.transpose(0, 1).flatten(1).T, []
    for sigma in (0, 0.5, 0.8, 1.2, 1.6, 2.2, 3, 4, 6, 9):
        seen = torch.nn.functional.pad(blur(painting, sigma).transpose(0, 1).flatten(1).T, (0, 1), value=1)
        fitted = seen @ torch.linalg.lstsq(seen[::7], wanted[::7]).solution
        errors.append(float((fitted.clamp(0, 1) - wanted).abs().mean()))
    return min(errors)


def decoder_error(artist: core.Artist, paintings: list[Tensor], subjects: list[Tensor]) -> float:
    return float((core.decode(torch.cat(paintings), artist, studio=CPU) - torch.cat(subjects)).abs().mean())


def decoders(data: Path, _: float) -> None:
    subjects = photographs(data)
    for name in core.MEDIA:
        artist = core.load_artist(name)
        paintings = [painted(subject, artist, effort="instant") for subject in subjects]
        ours = decoder_error(artist, paintings, subjects)
        for fitted_to, theirs in (
            ("all", best_blur_and_colour_map(torch.cat(paintings), torch.cat(subjects))),
            ("each", statistics.mean(map(best_blur_and_colour_map, paintings, subjects))),
        ):
            row(f"`{name}` decoder's error", f"{ours:.4f}", f"{theirs:.4f}, fitted to {fitted_to}", ours < theirs)
