"""The GPU's figures through the nodes, in a real ComfyUI that is started with no flags about its device."""

import os
import statistics
import tempfile
from pathlib import Path
from typing import Any

from comfy_server import Server
from measuring import at_least, at_most, portraits, row, square

from comfyui_atelier import core
from comfyui_atelier.core.imaging.samples import sample

HERE = Path(__file__).parent
RUNS, FRAMES = 6, 48
# Each job's node, its inputs, and its target in seconds on an H100.
JOBS: dict[str, tuple[str, dict[str, Any], float]] = {
    "1024² painting on defaults": ("BrushArtist", {"subject": ["portrait", 0]}, 0.2),
    "1024² painting, 4,000 strokes, `fine`": (
        "BrushArtist",
        {"subject": ["portrait", 0], "strokes": 4000, "effort": "fine"},
        1,
    ),
    "collage on defaults": ("CollageOptimizer", {"prompt": "a rooster"}, 1.5),
    "512² imagination on defaults": (
        "StyleTransferImagination",
        {"subject": ["coffee", 0], "inspiration": ["gravel", 0]},
        1,
    ),
}


class UsersServer(Server):
    FLAGS = ""


def seconds_in_host(server: Server, node: str, inputs: dict[str, Any], run: int) -> float:
    """By the host's own clock, from the start of the workflow to its end."""
    files = {"portrait": str(run), "coffee": "coffee", "gravel": "gravel"}
    graph = {name: ("LoadImage", {"image": f"{file}.png"}) for name, file in files.items()}
    graph |= {"clip": ("Pan", {"frames": FRAMES}), "job": (f"Atelier{node}", inputs | {"seed": run})}
    prompt = server.queue(**graph, end=("PreviewAny", {"source": ["job", 0]}))
    times = {kind: message["timestamp"] for kind, message in server.history(prompt, 1800)["status"]["messages"]}
    server.outputs(prompt)  # raises the node's error, if it had one
    return (times["execution_success"] - times["execution_start"]) / 1000


def run(random_weights: bool) -> None:
    environment = {
        "PYTHONPATH": os.pathsep.join(filter(None, (str(HERE), os.environ.get("PYTHONPATH")))),
        "ATELIER_WEIGHTS": "random" if random_weights else "real",
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        UsersServer(Path(scratch), environment=environment, plug_in=HERE / "gpu_plug_in.py") as server,
    ):
        row("the host's device", server.get("/system_stats")["devices"][0]["name"])
        pictures = {name: square(sample(name), 512) for name in ("coffee", "gravel")} | dict(enumerate(portraits(RUNS)))
        for name, picture in pictures.items():
            core.save_picture(picture, server.input / f"{name}.png")
        for name, (node, inputs, target) in JOBS.items():
            first, *later = (seconds_in_host(server, node, inputs, run) for run in range(RUNS))
            at_most(f"{name}, after a first run of {first:.1f} s", statistics.median(later), target, "s")
        _, later = (seconds_in_host(server, "VideoArtist", {"frames": ["clip", 0]}, run) for run in range(2))
        at_least(f"{FRAMES} frames of a pan at 1280 × 720", FRAMES / later, 24, "a second")
        for line in server.log.splitlines():
            if "Atelier " in line:
                row("the host's log", line)
