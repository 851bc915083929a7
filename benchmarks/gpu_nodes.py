"""The GPU's figures through the nodes, in a real ComfyUI that is started with no flags about its device."""

import tempfile
from pathlib import Path
from typing import Any

from comfy_server import Server
from measuring import at_most, row, square

from comfyui_atelier import core
from comfyui_atelier.core.imaging.samples import sample

PICTURES = {"astronaut": 1024, "coffee": 512, "gravel": 512}
# Each job's node, its inputs, its target in seconds on an H100, and whether it needs a model from the hub.
JOBS: dict[str, tuple[str, dict[str, Any], float, bool]] = {
    "1024² painting on defaults": ("BrushArtist", {"subject": ["astronaut", 0]}, 0.2, False),
    "1024² painting, 4,000 strokes, `fine`": (
        "BrushArtist",
        {"subject": ["astronaut", 0], "strokes": 4000, "effort": "fine"},
        1,
        False,
    ),
    "collage on defaults": ("CollageOptimizer", {"prompt": "a rooster"}, 1.5, True),
    "512² imagination on defaults": (
        "StyleTransferImagination",
        {"subject": ["coffee", 0], "inspiration": ["gravel", 0]},
        1,
        True,
    ),
}


class UsersServer(Server):
    FLAGS = ""


def seconds_in_host(server: Server, node: str, inputs: dict[str, Any]) -> float:
    """By the host's own clock, from the start of the workflow to its end."""
    graph = {name: ("LoadImage", {"image": f"{name}.png"}) for name in PICTURES}
    prompt = server.queue(**graph, job=(f"Atelier{node}", inputs), end=("PreviewAny", {"source": ["job", 0]}))
    times = {kind: message["timestamp"] for kind, message in server.history(prompt, 1800)["status"]["messages"]}
    server.outputs(prompt)  # raises the node's error, if it had one
    return (times["execution_success"] - times["execution_start"]) / 1000


def run(downloads: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch, UsersServer(Path(scratch)) as server:
        row("the host's device", server.get("/system_stats")["devices"][0]["name"])
        for name, side in PICTURES.items():
            core.save_picture(square(sample(name), side), server.input / f"{name}.png")
        for name, (node, inputs, target, needs_model) in JOBS.items():
            if downloads or not needs_model:
                first, *later = (seconds_in_host(server, node, inputs | {"seed": seed}) for seed in range(3))
                at_most(f"{name}, after a first run of {first:.1f} s", min(later), target, "s")
        for line in server.log.splitlines():
            if "Atelier " in line:
                row("the host's log", line)
