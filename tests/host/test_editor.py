"""The collage editor, used with a mouse and keys in a real browser."""

import base64
import io
import json
from dataclasses import replace

import making
import pytest
import torch
from playwright.sync_api import expect

from comfyui_atelier import core
from comfyui_atelier.core.artwork import Cutout, Patch, PatchLayer
from comfyui_atelier.core.collage.editor.edits import apply_edits, open_snapshot, parse_edits, take_snapshot
from comfyui_atelier.core.files.images import read_image
from comfyui_atelier.core.imaging.pictures import from_image

CAT = ("AtelierSamplePhotograph", {"name": "cat"})  # always node 1
EDITOR = ("AtelierCollageEditor", {"artwork": [2, 0]})


def optimiser(**inputs):
    return "AtelierCollageOptimizer", {"target": [1, 0], "prompt": "", "steps": 2, "size": 128, **inputs}


def shown(node):
    return "PreviewImage", {"images": [node, 0]}


class Editor:
    def __init__(self, tab, node=None):
        self.tab, self.page, self.snapshots = tab, tab.page, tab.server.input / "atelier-snapshots"
        self.node = node or tab.nodes("AtelierCollageEditor")[0]
        self.root = self.page.locator(".atelier-large .atelier-editor, [data-under-test] .atelier-editor")
        self.status = self.root.locator(".atelier-status")

    @property
    def text(self):
        return self.tab.value(self.node, "edits")

    def hold(self, artwork):
        self.tab.set(self.node, edits=json.dumps({"version": 1, "snapshot": take_snapshot(artwork, self.snapshots)}))
        self.ready()

    def ready(self):
        self.find()
        expect(self.status).to_contain_text("patches,")
        expect(self.root).to_have_attribute("aria-busy", "false")

    def find(self):
        """Bring the node into view, and take whichever editor is on screen in its place."""
        self.tab.look_at(self.node)
        self.page.wait_for_function("""() => {
            document.querySelector("[data-under-test]")?.removeAttribute("data-under-test");
            return document.elementFromPoint(700, 450)?.closest(".atelier-home")?.toggleAttribute("data-under-test");
        }""")

    def pin_at(self, place):
        """Drag a free patch there and pin it. Gives its row, and its numbers."""
        before = self.patches()
        for x, y in before[:, :2].tolist():  # the first middle that picks a patch
            self.click(x, y)
            pin = self.root.get_by_role("button", name="Pin")
            if 0.25 < x < 0.75 and 0.2 < y < 0.5 and pin.is_enabled() and pin.get_attribute("aria-pressed") == "false":
                break
        self.drag((x, y), place)
        self.press("Pin")
        (row,) = (self.patches() != before).any(1).nonzero()[:, 0].tolist()
        put = self.patches()[row]
        assert (put[:2] - before[row, :2]).tolist() == pytest.approx([place[0] - x, place[1] - y], abs=0.01)
        return row, put

    def take_latest(self):
        self.find()
        snapshot = json.loads(self.text)["snapshot"]
        self.press("Take latest result")
        self.leaves(snapshot)
        self.ready()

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
            drawn = from_image(read_image(io.BytesIO(base64.b64decode(data.partition(",")[2]))))
            if (found := making.difference(wanted, drawn[:, :3])) < 0.004:
                break
        return found


def saved_collage(tab, seed):
    layer = making.patch_layer(20, seed)
    layer.patches[:, Patch.SIZE] = 0.04
    return core.save_artwork(making.artwork(layer), tab.server.input / f"collage-{seed}.atelier").name


def editing(tab, *more, **resuming):
    """A saved collage in the editor 3, which the optimiser 4 resumes. Gives the workflow's name."""
    return tab.build(
        CAT,
        ("AtelierLoadArtwork", {"file": saved_collage(tab, 0)}),
        EDITOR,
        optimiser(resume=[3, 0], **resuming),
        shown(4),
        *more,
    )


def run_until_stopped(tab, stop):
    """Run the optimiser 4 for a few steps, then call `stop`."""
    tab.record("progress_text")
    job = tab.queue()
    tab.wait_for("progress_text", "detail.nodeId == '4' && /step ([3-9]|\\d\\d)/.test(detail.text)")
    try:
        stop()
        assert max(tab.server.pictures(tab.server.outputs(job)["5"])[0].shape) == 128
    finally:
        tab.server.request("/interrupt", {})  # or a failure would leave the run holding up every later test


def test_stop_and_keep_in_an_idle_workflow_stops_nothing(tab, server):
    idle, own = editing(tab), editing(tab, steps=50_000)

    def stop_elsewhere_first():
        tab.switch_to(idle)
        with tab.page.expect_response("**/atelier/stop/4"):
            tab.press_button(4, "Stop and keep")
        tab.switch_to(own)
        assert server.get("/queue")["queue_running"]
        tab.press_button(4, "Stop and keep")

    run_until_stopped(tab, stop_elsewhere_first)


def test_a_stopped_result_is_kept_but_never_cached(tab, each_renderer):
    def stop():
        tab.press_button(4, "Stop and keep")

    editing(tab)
    tab.run()
    tab.set(4, steps=50_000)
    editor = Editor(tab)
    editor.ready()
    row, put = editor.pin_at((0.1, 0.1))
    before = editor.patches()
    run_until_stopped(tab, stop)
    run_until_stopped(tab, stop)  # which would see no steps if the result were cached
    editor.take_latest()
    assert torch.equal(editor.patches()[row], put) and (editor.patches() != before).any(1).sum() > 15


def test_edits_and_their_result_survive_a_reload_and_a_restart(tab, server):
    editing(tab, steps=50_000)
    run_until_stopped(tab, lambda: (tab.reload(), tab.press_button(4, "Stop and keep")))
    tab.set(4, steps=3)
    tab.run()
    editor = Editor(tab)
    editor.ready()
    row, put = editor.pin_at((0.9, 0.1))
    text = editor.text
    tab.run()
    server.restart()
    tab.reload()
    assert editor.text == text
    editor.ready()
    editor.take_latest()
    assert torch.equal(editor.patches()[row], put)


def test_after_the_graphs_undo_what_is_on_screen_is_what_runs(tab, each_renderer):
    editing(tab, ("AtelierDirdist", {"first": [1, 0], "second": [4, 0]}))
    tab.run()
    editor = Editor(tab)
    editor.ready()
    editor.pin_at((0.1, 0.1))
    (number,) = tab.press_run()["6"]["text"]
    tab.page.keyboard.press("Control+z")
    tab.page.wait_for_function("!app.graph.getNodeById(3).widgets[0].value.includes('pinned')")
    editor.ready()
    expect(editor.status).to_contain_text("0 pinned")
    expect(editor.root.get_by_role("button", name="Redo")).to_be_enabled()
    expect(tab.page.locator(".atelier-result")).to_have_text(number)
    row, put = editor.pin_at((0.9, 0.1))
    (later,) = tab.press_run()["6"]["text"]
    expect(tab.page.locator(".atelier-result")).to_have_text(later)
    editor.take_latest()
    assert later != number and torch.equal(editor.patches()[row], put)


def test_each_editor_and_each_workflow_gets_its_own_collage(tab, server, each_renderer):
    other = editing(tab)
    own = editing(tab, EDITOR, optimiser(resume=[6, 0], steps=3), shown(7))
    tab.page.route("**/api/prompt", lambda route: (tab.switch_to(other), route.continue_()), times=1)
    tab.run()
    assert Editor(tab).text == ""
    tab.switch_to(own)
    editors, pins = [Editor(tab, 3), Editor(tab, 6)], []
    for editor, place in zip(editors, [(0.1, 0.1), (0.9, 0.1)], strict=True):
        editor.ready()
        pins.append(editor.pin_at(place))
    tab.run()
    tab.switch_to(other)
    tab.run()
    Editor(tab).ready()
    Editor(tab).pin_at((0.5, 0.6))
    tab.run()
    tab.switch_to(own)
    for editor, (row, put) in zip(editors, pins, strict=True):
        editor.ready()
        expect(editor.root.get_by_role("button", name="Undo")).to_be_enabled()
        editor.take_latest()
        assert torch.equal(editor.patches()[row], put) and editor.artwork().layers[-1].pinned.sum() == 1


def test_an_editor_in_a_subgraph_gets_its_own_collage(tab):
    own = editing(tab)
    tab.page.evaluate("void app.graph.convertToSubgraph(new Set([3, 4].map((id) => app.graph.getNodeById(id))))")
    other = editing(tab)
    tab.switch_to(own)
    tab.run()
    inner = "[...app.graph.subgraphs.values()][0].nodes.find(({ type }) => type === 'AtelierCollageEditor')"
    tab.page.wait_for_function(f"{inner}.widgets[0].value")
    tab.switch_to(other)
    assert Editor(tab).text == ""


def test_keys_act_on_what_looks_selected(tab, each_renderer):
    tab.build(("AtelierCollageEditor", {}))
    editor, page = Editor(tab), tab.page
    editor.hold(making.artwork(*ring_over_square().layers, size=(400, 200)))
    editor.click(0.45, 0.4)
    page.keyboard.press("P")  # as with Caps Lock
    page.keyboard.press("D")
    assert editor.artwork().layers[0].pinned.tolist() == [True, False, True]
    tab.press_run()
    page.keyboard.press("Delete")
    assert len(editor.patches()) == 2

    editor.drag((0.45, 0.4), (1.0, 0.4))
    assert editor.patches()[0, Patch.X] == pytest.approx(0.5)  # the right edge
    page.mouse.move(200, 600)
    page.mouse.down()
    page.mouse.move(220, 600)
    page.mouse.up()
    page.keyboard.press("Delete")
    assert len(editor.patches()) == 1

    editor.click(0.3, 0.4)
    expect(editor.status).to_contain_text("drag it")
    page.mouse.click(*tab.on_node(1, "app.canvasPosToClientPos([node.pos[0] + 300, node.pos[1] - 15])"))
    expect(editor.status).to_contain_text("1 patches")
    page.keyboard.press("Delete")
    page.wait_for_function("!app.graph.nodes.length")


def test_a_changed_input_points_to_take_input(tab, each_renderer):
    editing(tab)
    tab.run()
    editor = Editor(tab)
    editor.ready()
    notice = editor.root.get_by_text("The input has changed")
    expect(notice).to_be_hidden()
    tab.set(2, file=saved_collage(tab, 1))
    tab.run()
    expect(notice).to_be_visible()
    text = editor.text
    editor.press("Take input")
    tab.run()
    editor.ready()
    expect(notice).to_be_hidden()
    assert editor.text != text


@pytest.fixture
def editor(tab):
    tab.build(("AtelierCollageEditor", {}))
    return Editor(tab)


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


def test_the_editor_recovers_from_a_failed_request_and_a_missing_snapshot(tab):
    own, editor = tab.build(("AtelierCollageEditor", {})), Editor(tab)
    tab.page.route("**/under.png", lambda route: route.abort(), times=1)
    editor.hold(replace(ring_over_square(), background=(0.1, 0.2, 0.3)))
    editor.drag((0.5, 0.4), (0.3, 0.3))
    text = editor.text
    snapshot = editor.snapshots / json.loads(text)["snapshot"]
    tab.build(CAT)
    moved = snapshot.rename(snapshot.with_suffix(".moved"))
    tab.switch_to(own)
    editor.find()
    expect(editor.status).to_contain_text(snapshot.name)
    moved.rename(snapshot)
    editor.ready()
    assert editor.text == text
