"""The collage editor, used with a mouse and keys in a real browser."""

import base64
import io
import json
from dataclasses import replace

import making
import pytest
import torch
from browsing import Tab
from playwright.sync_api import expect

from comfyui_atelier import core
from comfyui_atelier.core.artwork import Cutout, Patch, PatchLayer
from comfyui_atelier.core.collage.editor.edits import apply_edits, open_snapshot, parse_edits, take_snapshot
from comfyui_atelier.core.files.images import read_image
from comfyui_atelier.core.imaging.pictures import from_image

expect.set_options(timeout=30_000)


class Editor:
    def __init__(self, tab):
        self.tab, self.page, self.snapshots = tab, tab.page, tab.server.input / "atelier-snapshots"
        (self.node,) = tab.nodes("AtelierCollageEditor")
        self.root = self.page.locator(".atelier-editor:visible")
        self.status = self.root.locator(".atelier-status")

    @property
    def text(self):
        return self.tab.value(self.node, "edits")

    def hold(self, artwork):
        self.tab.set(self.node, edits=json.dumps({"version": 1, "snapshot": take_snapshot(artwork, self.snapshots)}))
        self.ready()

    def ready(self):
        self.tab.look_at(self.node)
        expect(self.status).to_contain_text("patches,")
        self.page.wait_for_load_state("networkidle")

    def leaves(self, snapshot):
        """Wait until the text names another snapshot. The status line may read the same before and after."""
        text = "app.graph.getNodeById(id).widgets.find(widget => widget.name === 'edits').value"
        self.page.wait_for_function(f"([id, old]) => JSON.parse({text}).snapshot !== old", arg=[self.node, snapshot])

    def artwork(self):
        state = parse_edits(self.text)
        return apply_edits(open_snapshot(state.snapshot, self.snapshots), state)

    def patches(self):
        return self.artwork().layers[-1].patches

    def on_screen(self, x, y):
        box, (width, height) = self.root.locator(".atelier-overlay").bounding_box(), self.artwork().extent
        scale = min(box["width"] / width, box["height"] / height)
        return box["x"] + box["width"] / 2 + (x - width / 2) * scale, box["y"] + box["height"] / 2 + (
            y - height / 2
        ) * scale

    def click(self, x, y):
        self.page.mouse.click(*self.on_screen(x, y))

    def drag(self, start, end):
        start, end = self.on_screen(*start), self.on_screen(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def mismatch(self):
        """Between the canvas and Python's render, once the canvas has settled."""
        wanted = core.render_artwork(self.artwork(), 1024)
        for _ in range(20):
            self.page.wait_for_timeout(250)
            data = self.root.locator(".atelier-picture").evaluate("canvas => canvas.toDataURL()")
            shown = from_image(read_image(io.BytesIO(base64.b64decode(data.partition(",")[2]))))
            if (found := making.difference(wanted, shown[:, :3])) < 0.004:
                break
        return found


@pytest.mark.parametrize("vue", [False, True], ids=["canvas nodes", "vue nodes"])
def test_rounds_of_stop_edit_and_resume(vue, browser, server):
    with Tab(browser, server, vue) as tab:
        tab.open("Edit a collage")
        (first, second), (save,) = tab.nodes("AtelierCollageOptimizer"), tab.nodes("SaveImage")
        tab.set(first, steps=2, views=1, count=40, seed=int(vue), size=256)
        tab.set(second, steps=50_000, views=1, size=256)

        def run_then_stop():
            for event in ("executing", "progress_text"):
                tab.record(event)
            prompt = tab.queue()
            tab.wait_for("progress_text", f"detail.nodeId == '{second}' && /step ([3-9]|\\d\\d)/.test(detail.text)")
            tab.page.wait_for_timeout(1000)  # the preview's arrival moves the button
            tab.look_at(second)
            if vue:
                tab.page.locator(f'[data-node-id="{second}"]').get_by_role("button", name="Stop and keep").click()
            else:
                down = "node.widgets.find(widget => widget.name === given).y + 10"
                place = f"app.canvasPosToClientPos([node.pos[0] + 150, node.pos[1] + {down}])"
                tab.page.mouse.click(*tab.on_node(second, place, "Stop and keep"))
            assert server.pictures(server.outputs(prompt)[str(save)])[0].shape == (1, 3, 256, 256)
            return {str(node) for node in tab.page.evaluate("seen.executing")}

        assert str(first) in run_then_stop()
        places = []
        rounds = [(tab.reload, (0.1, 0.1)), (lambda: (server.restart(), tab.reload()), (0.9, 0.1)), (None, (0.1, 0.9))]
        for between, corner in rounds[: 1 if vue else 3]:
            editor = Editor(tab)
            editor.ready()
            before = editor.patches()
            for x, y in before[:, :2].tolist():  # the first free patch's middle that is opaque
                editor.click(x, y)
                if editor.root.get_by_role("button", name="Pin").is_enabled() and 0.25 < x < 0.75:
                    break
            editor.drag((x, y), corner)
            editor.press("Pin")
            (row,) = map(int, json.loads(editor.text)["changed"])
            put = editor.patches()[row]
            assert (put[:2] - before[row, :2]).tolist() == pytest.approx([corner[0] - x, corner[1] - y], abs=0.01)
            places.append((row, put))

            if between:
                text = editor.text
                between()
                assert Editor(tab).text == text
            assert str(first) not in run_then_stop()
            editor.ready() if between else tab.look_at(editor.node)
            snapshot = json.loads(editor.text)["snapshot"]
            editor.press("Take latest result")
            editor.leaves(snapshot)
            expect(editor.status).to_contain_text(f"{len(places)} pinned")
            after = editor.patches()
            assert all(torch.equal(after[row], put) for row, put in places)
            assert (after != before).any(1).sum() > 30


@pytest.fixture(scope="module")
def editor(browser, server):
    with Tab(browser, server) as tab:
        tab.open("Edit a collage")
        yield Editor(tab)


def ring_over_square():
    ring = making.cutouts()[1].image
    ring.paste((0, 0, 0, 0), (20, 20, 44, 44))
    rows = torch.tensor([[0.5, 0.4, 0, 0.15, 0, 0, 1, 1, 1, 0, 1, 0.2], [0.5, 0.4, 0, 0.25, 0, 0, 1, 1, 1, 0, 1, 0.8]])
    cutouts = making.square("blue"), Cutout("<img src=x onerror=alert(1)>", ring)
    return making.artwork(PatchLayer(rows, torch.arange(2), torch.zeros(2, dtype=torch.bool), cutouts))


def test_a_click_picks_the_opaque_pixel_and_names_stay_text(editor):
    editor.hold(ring_over_square())
    editor.click(0.5, 0.4)
    expect(editor.status).to_contain_text("blue")
    editor.click(0.5, 0.6)
    expect(editor.status).to_contain_text("<img src=x")
    editor.click(0.27, 0.2)  # in the ring's frame, but outside the ring
    expect(editor.status).to_contain_text("2 patches")


def test_every_tool_then_undo_and_redo(editor):
    editor.hold(making.artwork(*ring_over_square().layers, size=(300, 400)))
    original, keys = editor.text, editor.page.keyboard

    def blue(column):
        return float(editor.patches()[0, column])

    editor.click(0.5, 0.4)
    editor.drag((0.65, 0.55), (0.7, 0.6))
    assert blue(Patch.SIZE) == pytest.approx(0.2, abs=0.005)
    editor.drag((0.5, 0.6), (0.56, 0.6))
    assert blue(Patch.SHEAR) == pytest.approx(0.3, abs=0.02)
    editor.drag((0.7, 0.4), (0.74, 0.4))
    assert blue(Patch.SQUEEZE) == pytest.approx(0.182, abs=0.02)
    keys.press("Shift+ArrowRight")
    keys.press("Alt+ArrowRight")
    assert (blue(Patch.X), blue(Patch.ANGLE)) == pytest.approx((0.5 + 10 / 512, 0.02))
    editor.root.get_by_label("blue", exact=True).fill("0.5")
    assert blue(Patch.BLUE) == 0.5
    editor.press("Raise")
    assert blue(Patch.ORDER) > 0.8
    editor.press("Lower")
    assert blue(Patch.ORDER) < 0.8
    editor.press("Duplicate")
    editor.press("Swap…")
    editor.root.locator(".atelier-library button").nth(1).click()
    editor.press("Large")
    editor.press("Add…")
    editor.root.locator(".atelier-library button").nth(0).click()
    assert editor.artwork().layers[0].sources.tolist() == [0, 1, 1, 0]
    keys.press("Delete")
    editor.press("Large")
    assert len(editor.patches()) == 3 and editor.tab.nodes("AtelierCollageEditor")
    assert editor.mismatch() < 0.006

    final = editor.text
    for _ in range(12):
        keys.press("Control+z")
    assert editor.text == original
    for _ in range(12):
        keys.press("Control+Shift+z")
    assert editor.text == final


@pytest.mark.parametrize("look", [{"shadow": 0.6}, {"invert": True, "shadow": 0.6}, {"blend": "opacity"}], ids=str)
def test_the_canvas_shows_what_python_renders(look, editor):
    editor.hold(
        making.artwork(making.stroke_layer(medium="oil"), making.patch_layer(**look), making.stroke_layer(4, seed=1))
    )
    assert editor.mismatch() < 0.004


def test_edits_survive_another_tab_and_a_missing_snapshot(editor):
    editor.hold(replace(ring_over_square(), background=(0.1, 0.2, 0.3)))
    editor.drag((0.5, 0.4), (0.3, 0.3))
    text = editor.text
    name = json.loads(text)["snapshot"]
    editor.tab.open("Paint a photograph")
    (editor.snapshots / name).unlink()
    editor.page.locator(".workflow-tab", has_text="Edit a collage").click()
    expect(editor.status).to_contain_text(name)
    assert editor.text == text
