"""Cold starts: the first painting after an install, when no kernel has been compiled, and the ones after it."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from comfy_server import Server
from measuring import at_most, row, timed, untuned

from comfyui_atelier import core

_COMMAND = [sys.executable, "-m", "comfyui_atelier.core.cli"]


def in_a_terminal(arguments: list[object], environment: dict[str, str]) -> tuple[float, float]:
    """The seconds until a command first shows something, and until it ends. It needs Linux or macOS."""
    screen, terminal = os.openpty()
    began = time.perf_counter()
    with subprocess.Popen([*_COMMAND, *map(str, arguments)], stdout=terminal, stderr=terminal, env=environment) as job:
        os.close(terminal)
        os.read(screen, 1)
        shown = time.perf_counter() - began
        with suppress(OSError):  # which is how a terminal ends
            while os.read(screen, 4096):
                pass
    os.close(screen)
    assert job.returncode == 0
    return shown, time.perf_counter() - began


def on_a_server(base: Path, picture: Path, environment: dict[str, str]) -> tuple[float, float]:
    """The same for a server's first painting."""
    with Server(base, environment=environment) as server:
        (server.input / picture.name).write_bytes(picture.read_bytes())
        graph = {
            "load": ("LoadImage", {"image": picture.name}),
            "paint": ("AtelierBrushArtist", {"subject": ["load", 0]}),
            "end": ("PreviewAny", {"source": ["paint", 0]}),
        }
        began = time.perf_counter()
        shown, prompt = timed(lambda: server.queue_and_watch(lambda said: isinstance(said, bytes), **graph))
        server.outputs(prompt)
        return shown, time.perf_counter() - began


def run(data: Path, y: float) -> None:
    at_most("`atelier --help`", in_a_terminal(["--help"], dict(os.environ))[1] / y, 0.5, "Y")
    with tempfile.TemporaryDirectory() as scratch:
        picture = core.save_picture(untuned(data, 259, (1024, 1024)), Path(scratch, "photo.png"))
        line = ["paint", picture, "-o", Path(scratch, "painting.png"), "--device", "cpu"]
        for way in ("the command line", "a server"):
            environment = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=scratch)}
            for when in ("after installing", "in a later process"):
                shown, took = (
                    on_a_server(Path(tempfile.mkdtemp(dir=scratch)), picture, environment)
                    if way == "a server"
                    else in_a_terminal(line, environment)
                )
                figure, met = f"{took / y:.1f} Y, with progress after {shown:.2f} s", took <= 30 * y and shown <= 1
                row(f"the first painting {when}, on {way}", figure, "30 Y, 1 s", met)
