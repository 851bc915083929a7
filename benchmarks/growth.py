"""Large work: its peak memory, and how time and memory grow with its size."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from breadth import write_pan
from commands import command
from measuring import at_most, row, untuned

from comfyui_atelier import core

CPU = core.Studio("cpu")


def memory(data: Path, y: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, subject = Path(scratch), untuned(data, 259, (1024, 1024))
        core.save_artwork(core.paint(subject, core.load_artist("oil"), studio=CPU), folder / "painting")
        core.save_artwork(core.make_collage(target=subject, studio=CPU).artwork, folder / "collage")
        idle = command("render", folder / "painting", "-o", folder / "a.png", "--size", 16).peak
        for name in ("painting", "collage"):
            used = command("render", folder / name, "-o", folder / "a.png", "--size", 8192)
            figure = f"{used.job / y:.1f} Y, {used.peak - idle:.2f} GB over idle"
            row(
                f"a {name} at 8,192 px, to a PNG",
                figure,
                "40 Y, 1.5 GB",
                used.job <= 40 * y and used.peak - idle <= 1.5,
            )
        core.save_picture(untuned(data, 259, (3000, 4000)), folder / "large.jpg")
        at_most(
            "imagining 12 megapixels",
            command("imagine", *[folder / "large.jpg"] * 2, "-o", folder / "a.jpg").peak,
            4,
            "GB",
        )
        at_most(
            "training",
            command("train", data / "photos" / "train", "-o", folder / "artist", "--steps", 20).peak,
            2,
            "GB",
        )


def scaling(data: Path, _: float, only: str = "") -> None:
    """`only` is a pattern for the rows' names."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch), ["-o", Path(scratch, "a.png")]
        for times in (1, 10):
            size = round(866 * times**0.5), round(1155 * times**0.5)
            core.save_picture(untuned(data, 259, size), folder / f"{times}.jpg")
            write_pan(untuned(data, 259, (240, 320)), 8 * times, folder / f"{times}.mp4")
            small = untuned(data, 259, (round(228 * times**0.5), round(405 * times**0.5)))
            write_pan(small, 8, folder / f"sized {times}.mp4")
        film, poster = ["-o", folder / "a.mp4"], ["--artist", "poster"]
        one, artwork = folder / "1.jpg", folder / "painting"
        command("paint", one, *out, "--artwork", artwork)
        jobs: dict[str, Callable[[int], list[object]]] = {
            "strokes, from 3,000": lambda k: ["paint", one, *out, "--strokes", 3000 * k],
            "patches, from 300": lambda k: ["collage", "--target", one, *out, "--count", 300 * k],
            "`poster` strokes, from 2,000": lambda k: ["paint", one, *out, *poster, "--strokes", 2000 * k],
            "guided patches, from 100": lambda k: ["collage", "--guide", one, *out, "--count", 100 * k],
            "pixels of a guide, from a million": lambda k: ["collage", "--guide", folder / f"{k}.jpg", *out],
            "frames, from 8": lambda k: ["animate", folder / f"{k}.mp4", *film],
            "pixels of a video, from 405 × 228": lambda k: ["animate", folder / f"sized {k}.mp4", *film],
            "steps of inventing, from 4": lambda k: ["train", "-o", folder / f"style {k}", "--steps", 4 * k],
            "pixels painted, from a million": lambda k: ["paint", folder / f"{k}.jpg", *out],
            "pixels decoded, from a million": lambda k: ["decode", folder / f"{k}.jpg", *out],
            "pixels compared, from a million": lambda k: ["dirdist", *[folder / f"{k}.jpg"] * 2],
            "pixels rendered, from 2,000 px": lambda k: ["render", artwork, *out, "--size", round(2000 * k**0.5)],
        }
        for name, job in jobs.items():
            if not re.search(only, name):
                continue
            small, large = command(*job(1)), command(*job(10))
            time, memory = large.job / small.job, large.peak / small.peak
            row(
                f"ten times the {name}",
                f"{time:.1f}× the time, {memory:.1f}× the memory",
                "12×",
                max(time, memory) <= 12,
            )
