"""Dragging a patch among 500, in headless Chromium."""

import itertools
import json
import statistics
import tempfile
from pathlib import Path

from browsing import Tab, chromium
from comfy_server import Server
from measuring import row

from comfyui_atelier import core
from comfyui_atelier.core.collage.editor.edits import take_snapshot
from comfyui_atelier.core.imaging.pictures import from_image
from comfyui_atelier.core.imaging.samples import sample

_COUNT_FRAMES = """() => {
    window.frameTimes = [];
    const tick = (time) => (frameTimes.push(time), requestAnimationFrame(tick));
    requestAnimationFrame(tick);
}"""


def run(_: Path, __: float) -> None:
    artwork = core.make_collage(
        None, core.CollageSettings(count=500, steps=60), target=from_image(sample("cat"))
    ).artwork
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch)) as server,
        chromium() as browser,
        Tab(browser, server) as tab,
    ):
        tab.open("Edit a collage")
        (node,), page = tab.nodes("AtelierCollageEditor"), tab.page
        tab.set(
            node,
            edits=json.dumps({"version": 1, "snapshot": take_snapshot(artwork, server.input / "atelier-snapshots")}),
        )
        tab.look_at(node)
        page.wait_for_timeout(3000)
        box = page.locator(".atelier-overlay").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 10, y, steps=5)
        page.evaluate(_COUNT_FRAMES)
        page.mouse.move(x + 150, y + 80, steps=120)
        times = page.evaluate("frameTimes")
        page.mouse.up()
        assert json.loads(tab.value(node, "edits"))["changed"], "nothing was dragged"
        page.screenshot(path=Path(__file__).parents[1] / "build" / "benchmarks" / "editor.png")
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    row("dragging among 500 patches, with no GPU", f"{1000 / statistics.mean(gaps):.0f} frames a second")
