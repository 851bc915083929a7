"""Every feature through Python, a node and the command line, on a small and a large input."""

import re
import tempfile
import time
import uuid
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import torch
from comfy_server import Server
from commands import command
from measuring import row, seconds, timed, untuned

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import blur, luma, shrink
from comfyui_atelier.core.objectives.clip import DEFAULT_MODEL, load_clip
from comfyui_atelier.core.objectives.style import load_vgg
from comfyui_atelier.core.video.reading import read_footage
from comfyui_atelier.core.video.writing import write_frames, write_video

CPU = core.Studio("cpu")
FRAMES = 8
STOPWATCH = Path(__file__).with_name("stopwatch.py")


class Feature(NamedTuple):
    python: Callable[[], object]
    arguments: list[object]
    node: tuple[str, dict[str, Any]]


def _fresh() -> str:
    return uuid.uuid4().hex


def write_pan(picture: Any, frames: int, file: Path) -> Path:
    """A video of the picture at 1,280 px or less, which moves 2 px a frame."""
    scene, folder = shrink(picture, 1280), file.with_name(f"{file.stem} frames")
    write_frames((scene.roll(-2 * at, 3) for at in range(frames)), folder)
    footage = read_footage(folder, Fraction(24))
    write_video(footage, file, footage)
    return file


def features(picture: Any, file: Path, folder: Path, patches: Path) -> dict[str, Feature]:
    oil, side, link, out = core.load_artist("oil"), max(picture.shape), ["load", 0], ["-o", folder / "out.png"]
    artwork = core.paint(picture, oil, core.PaintSettings(effort="instant"), studio=CPU)
    saved = core.save_artwork(artwork, file.with_suffix(".atelier"))

    frames = torch.cat([*read_footage(clip := write_pan(picture, FRAMES, file.with_suffix(".mp4")), Fraction(24))])
    shape = (luma(blur(picture, side / 40)) > luma(picture).mean()).float()
    shape_file = core.save_picture(shape, file.with_suffix(".shape.png"))

    def collage(settings: dict[str, Any] | None = None, **pictures: Any) -> object:
        chosen = core.CollageSettings(size=side, **settings or {})
        return core.render_artwork(core.make_collage(None, chosen, **pictures, studio=CPU).artwork)

    prompt, draft = {"prompt": "a heron", "steps": 10}, core.ImagineSettings(effort="draft")
    return {
        "paint": Feature(
            lambda: core.render_artwork(core.paint(picture, oil, studio=CPU)),
            ["paint", file, *out],
            ("BrushArtist", {"subject": link}),
        ),
        "paint, `poster`": Feature(
            lambda: core.render_artwork(core.paint(picture, core.load_artist("poster"), studio=CPU)),
            ["paint", file, "--artist", "poster", *out],
            ("BrushArtist", {"subject": link, "style": "poster"}),
        ),
        "style sheet, `instant`": Feature(
            lambda: core.style_sheet(picture, core.SheetSettings(effort="instant"), studio=CPU),
            ["styles", file, "--effort", "instant", *out],
            ("StyleSheet", {"subject": link, "effort": "instant"}),
        ),
        f"video, {FRAMES} frames": Feature(
            lambda: list(core.animate(frames, oil, studio=CPU)),
            ["animate", clip, "-o", folder / "out.mp4"],
            ("VideoArtist", {"frames": ["frames", 0]}),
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
            lambda: collage(target=picture),
            ["collage", "--target", file, "--size", side, *out],
            ("CollageOptimizer", {"target": link, "size": side}),
        ),
        "collage, 10 steps": Feature(
            lambda: collage(prompt),
            ["collage", "--prompt", "a heron", "--steps", 10, "--size", side, *out],
            ("CollageOptimizer", prompt | {"size": side}),
        ),
        "collage, guide": Feature(
            lambda: collage(prompt, guide=picture),
            ["collage", "--prompt", "a heron", "--steps", 10, "--guide", file, "--size", side, *out],
            ("CollageOptimizer", prompt | {"guide": link, "size": side}),
        ),
        "collage, shape": Feature(
            lambda: collage(shape=shape),
            ["collage", "--shape", shape_file, "--size", side, *out],
            ("CollageOptimizer", {"shape": ["shape", 0], "size": side}),
        ),
        "render": Feature(
            lambda: core.render_artwork(artwork, studio=CPU),
            ["render", saved, *out],
            ("RenderArtwork", {"artwork": ["artwork", 0]}),
        ),
        "timelapse": Feature(
            lambda: core.export_timelapse(artwork, folder / "out.webp", studio=CPU),
            ["render", saved, *out, "--size", 512, "--timelapse", folder / "out.webp"],
            (
                "SaveArtwork",
                {"artwork": ["artwork", 0], "filename_prefix": "a", "format": "timelapse (webp)", "size": 512},
            ),
        ),
        "train, 10 steps": Feature(
            lambda: core.train(
                core.Photographs.from_folder(patches),
                oil.medium,
                folder / _fresh(),
                core.TrainSettings(steps=10),
                studio=CPU,
            ),
            ["train", patches, "-o", folder / _fresh(), "--steps", 10],
            ("TrainArtist", {"folder": patches.name, "style": "oil", "steps": 10}),
        ),
        "invent, 10 steps": Feature(
            lambda: core.invent(
                folder / _fresh(),
                core.TrainSettings(steps=10),
                photographs=core.Photographs.from_folder(patches),
                studio=CPU,
            ),
            ["train", patches, "-o", folder / _fresh(), "--medium", "new", "--steps", 10],
            ("TrainArtist", {"folder": patches.name, "style": "new", "steps": 10}),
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
    """The host's time on that node, with its inputs cached and a client taking its previews."""
    inputs = {
        "load": ("LoadImage", {"image": file.name}),
        "artwork": ("AtelierLoadArtwork", {"file": file.with_suffix(".atelier").name}),
        "shape": ("LoadImageMask", {"image": file.with_suffix(".shape.png").name, "channel": "red"}),
        "video": ("LoadVideo", {"file": file.with_suffix(".mp4").name}),
        "frames": ("GetVideoComponents", {"video": ["video", 0]}),
    }
    end = {} if node[0] in ("SaveArtwork", "Dirdist", "TrainArtist") else {"end": ("PreviewAny", {"source": ["it", 0]})}
    # An input that the node doesn't declare is ignored, but defeats the cache.
    new = {"name" if node[0] == "TrainArtist" else "unused": _fresh()}
    graph = {**inputs, **end, "it": (f"Atelier{node[0]}", node[1] | new)}
    server.outputs(server.queue_and_watch(lambda said: '"queue_remaining": 0' in str(said), **graph))
    time.sleep(0.5)  # the host collects its garbage after a prompt
    return float(re.findall(r"stopwatch it ([\d.]+)", server.log)[-1])


def headlines(data: Path, y: float) -> None:
    """The README's three jobs, on defaults."""
    large = untuned(data, 259, (1024, 1024))
    small, texture = untuned(data, 259, (512, 512)), untuned(data, 34, (512, 512))
    oil, rooster = core.load_artist("oil"), core.CollageSettings(prompt="a rooster", seed=1)
    painting = seconds(lambda: core.render_artwork(core.paint(large, oil, studio=CPU), studio=CPU), 3)
    # The long jobs run once, so what they load is loaded first.
    load_vgg(CPU)
    load_clip(DEFAULT_MODEL, CPU)
    core.Library.built_in()
    imagination, _ = timed(lambda: core.imagine(small, texture, studio=CPU))
    collage, _ = timed(lambda: core.render_artwork(core.make_collage(None, rooster, studio=CPU).artwork, studio=CPU))
    for name, took in (("a 1024² painting", painting), ("a 512² imagination", imagination), ("a collage", collage)):
        row(name, f"{took / y:.3g} Y, which is {took:.1f} s")


def run(data: Path, y: float, only: str = "") -> None:
    """`only` is a pattern for the rows' names."""
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch), plug_in=STOPWATCH) as server:
        row("loading the pack", re.findall(r"([\d.]+) seconds: .*atelier", server.log)[0] + " s", "0.3 s")
        for name, size, patches in (("small", (240, 333), "patches/objects"), ("large", (1500, 2000), "photos/test")):
            file, picture = server.input / f"{name}.png", untuned(data, size[0] // 7, size)
            core.save_picture(picture, file)
            (server.input / name).symlink_to((data / patches).resolve())
            for title, feature in features(picture, file, Path(scratch), server.input / name).items():
                if not re.search(only, f"{title}, {name}"):
                    continue
                if name == "small":  # loads models and kernels
                    feature.python()
                    through_node(server, file, feature.node)
                times: list[tuple[float, float]] = []
                while len(times) < 2 or (len(times) < 7 and sum(map(sum, times)) < 25):
                    times.append((timed(feature.python)[0], through_node(server, file, feature.node)))
                (python, node), line = map(min, zip(*times, strict=True)), command(*feature.arguments)
                row(
                    f"{title}, {name}",
                    f"Python {python / y:.3f} Y, node {node / y:.3f} Y ({node / python - 1:+.0%}), "
                    f"command {line.job / y:.2f} Y, cold {line.whole / y:.0f} Y, {line.peak:.1f} GB",
                    "the node adds under 10%",
                    node < 1.1 * python,
                )
