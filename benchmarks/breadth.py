"""Every feature through Python, the command line and a node; how it scales; and its memory."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from comfy_server import Server
from measuring import at_most, row, seconds, timed

from comfyui_atelier import core
from comfyui_atelier.core.pictures import cover

CPU = core.Studio("cpu")


class Command(NamedTuple):
    job: float  # seconds, by its own account
    whole: float  # seconds, from a cold start
    peak: float  # GB


def command(*arguments: object) -> Command:
    began, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "comfyui_atelier.core.cli", *map(str, arguments), "--json", "--device", "cpu"]
    with psutil.Popen(line, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        return Command(json.loads(process.stdout.read())["seconds"], time.perf_counter() - began, peak / 1e9)


def photograph(data: Path, name: str, size: tuple[int, int]) -> Any:
    """From the training folder, which no default was tuned on."""
    return cover(core.load_picture(sorted((data / "photos" / "train").iterdir())[len(name) * 37]), size)


def memory(data: Path, y: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, subject = Path(scratch), photograph(data, "subject", (1024, 1024))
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
        core.save_picture(photograph(data, "subject", (3000, 4000)), folder / "large.jpg")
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


def scaling(data: Path, _: float) -> None:
    subject, oil = photograph(data, "subject", (768, 1024)), core.load_artist("oil")
    painting = core.paint(subject, oil, studio=CPU)
    jobs: dict[str, Callable[[int], object]] = {
        "strokes, 1,000 to 10,000": lambda k: core.paint(
            subject, oil, core.PaintSettings(strokes=1000 * k), studio=CPU
        ),
        "patches, 300 to 3,000": lambda k: core.make_collage(
            None, core.CollageSettings(count=300 * k, steps=100), target=subject, studio=CPU
        ),
        "pixels rendered, 1,500 px to 4,743 px": lambda k: core.render_artwork(
            painting, round(1500 * k**0.5), studio=CPU
        ),
        "pixels compared by Dirdist, 1 to 10 million": lambda k: core.compare(
            *[cover(subject, (1000, 1000 * k))] * 2, studio=CPU
        ),
    }
    for name, job in jobs.items():
        at_most(
            f"ten times the {name}", timed(lambda job=job: job(10))[0] / seconds(lambda job=job: job(1), 1), 12, "×"
        )


class Feature(NamedTuple):
    python: Callable[[], object]
    arguments: list[object]
    node: tuple[str, dict[str, Any]]


def features(picture: Any, file: Path, folder: Path, patches: Path) -> dict[str, Feature]:
    oil, side, link, out = core.load_artist("oil"), max(picture.shape), ["load", 0], ["-o", folder / "out.png"]
    artwork = core.paint(picture, oil, core.PaintSettings(effort="instant"), studio=CPU)
    saved = core.save_artwork(artwork, file.with_suffix(".atelier"))

    def collage(target: Any = None, **settings: Any) -> object:
        return core.render_artwork(
            core.make_collage(None, core.CollageSettings(size=side, **settings), target=target, studio=CPU).artwork
        )

    prompt, draft = {"prompt": "a heron", "steps": 25}, core.ImagineSettings(effort="draft")
    return {
        "paint": Feature(
            lambda: core.render_artwork(core.paint(picture, oil, studio=CPU)),
            ["paint", file, *out],
            ("BrushArtist", {"subject": link}),
        ),
        "decode": Feature(
            lambda: core.decode(picture, oil, studio=CPU), ["decode", file, *out], ("Decoder", {"painting": link})
        ),
        "dirdist": Feature(
            lambda: core.compare(picture, picture, studio=CPU),
            ["dirdist", file, file],
            ("Dirdist", {"first": link, "second": link}),
        ),
        "imagine, `draft`": Feature(
            lambda: core.imagine(picture, picture, draft, studio=CPU),
            ["imagine", file, file, "--effort", "draft", *out],
            ("StyleTransferImagination", {"subject": link, "inspiration": link, "effort": "draft"}),
        ),
        "patches": Feature(
            lambda: core.Library.from_folder(patches).contact_sheet(),
            ["patches", patches, "-o", folder / "cut"],
            ("PatchLibrary", {"folder": patches.name}),
        ),
        "collage, target": Feature(
            lambda: collage(picture),
            ["collage", "--target", file, "--size", side, *out],
            ("CollageOptimizer", {"target": link, "size": side}),
        ),
        "collage, 25 steps": Feature(
            lambda: collage(**prompt),
            ["collage", "--prompt", "a heron", "--steps", 25, "--size", side, *out],
            ("CollageOptimizer", prompt | {"size": side}),
        ),
        "render": Feature(
            lambda: core.render_artwork(artwork, studio=CPU),
            ["render", saved, *out],
            ("RenderArtwork", {"artwork": ["artwork", 0]}),
        ),
        **{
            kind: Feature(
                lambda kind=kind: core.export_artwork(artwork, folder / f"out.{kind}", studio=CPU),
                ["render", saved, "-o", folder / f"out.{kind}"],
                ("SaveArtwork", {"artwork": ["artwork", 0], "filename_prefix": "a", "format": kind}),
            )
            for kind in ("svg", "psd")
        },
    }


def through_node(server: Server, file: Path, node: tuple[str, dict[str, Any]]) -> float:
    """By the host's own clock, with the node's inputs already cached."""
    inputs = {
        "load": ("LoadImage", {"image": file.name}),
        "artwork": ("AtelierLoadArtwork", {"file": file.with_suffix(".atelier").name}),
    }
    ends = {f"{name} end": ("PreviewAny", {"source": [name, 0]}) for name in inputs}
    server.run(**inputs, **ends)
    end = {} if node[0] in ("SaveArtwork", "Dirdist") else {"end": ("PreviewAny", {"source": ["it", 0]})}
    # An input that the node doesn't declare is ignored, but defeats the cache.
    prompt = server.queue(**inputs, **end, it=(f"Atelier{node[0]}", node[1] | {"unused": time.time()}))
    stamps = dict(server.history(prompt)["status"]["messages"])
    return (stamps["execution_success"]["timestamp"] - stamps["execution_start"]["timestamp"]) / 1000


def run(data: Path, y: float) -> None:
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        row(
            "loading the pack",
            next(line for line in server.log.splitlines() if " seconds: " in line).split()[1] + " s",
            "0.3 s",
        )
        for name, size, patches in (("small", (240, 333), "patches/objects"), ("large", (1500, 2000), "photos/test")):
            file, picture = server.input / f"{name}.png", photograph(data, name, size)
            core.save_picture(picture, file)
            (server.input / name).symlink_to((data / patches).resolve())
            for title, feature in features(picture, file, Path(scratch), server.input / name).items():
                if name == "small":  # loads models and kernels
                    feature.python()
                    through_node(server, file, feature.node)
                python, node, line = (
                    timed(feature.python)[0],
                    through_node(server, file, feature.node),
                    command(*feature.arguments),
                )
                row(
                    f"{title}, {name}",
                    f"Python {python / y:.2f} Y, node {node / y:.2f} Y, "
                    f"command {line.job / y:.2f} Y, cold {line.whole / y:.1f} Y, {line.peak:.1f} GB",
                )
