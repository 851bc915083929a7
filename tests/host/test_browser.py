"""Files in and out of the graph, its widgets and its search, in a real browser."""

import datetime
import itertools
import json
import shutil
from xml.etree import ElementTree

import making
import pytest
from arrange import boxes_after_a_run
from comfy_server import ROOT
from PIL import Image
from playwright.sync_api import expect
from psd_tools import PSDImage

from comfyui_atelier import core
from comfyui_atelier.core.collage.editor.edits import take_snapshot
from comfyui_atelier.core.imaging.pictures import from_image

CAT = ("AtelierSamplePhotograph", {"name": "cat"})
DRAWING = ("AtelierBrushArtist", {"subject": [1, 0], "style": "ink", "effort": "instant", "strokes": 150, "size": 96})
SHOWS_A_PICTURE = """async (query) => {
    const picture = Object.assign(new Image(), { src: app.api.apiURL("/view?" + new URLSearchParams(query)) });
    await picture.decode();
    return picture.naturalWidth > 0;
}"""


def download(tab, press, folder):
    with tab.page.expect_download() as started:
        press()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def picture_in(path):
    if path.suffix == ".atelier":
        return core.render_artwork(core.load_artwork(path))
    if path.suffix == ".psd":
        return from_image(PSDImage.open(path).composite().convert("RGB"))
    with Image.open(path) as image:
        image.seek(getattr(image, "n_frames", 1) - 1)
        return from_image(image.convert("RGB"))


def test_every_kind_of_file_downloads_opens_and_is_among_the_jobs_outputs(tab, server, tmp_path):
    def saver(kind):
        paper = {"print_size": "A7", "margin": 5} if kind.name.startswith("plotter") else {}
        return "AtelierSaveArtwork", {"artwork": [2, 1], "format": kind.name, "frames": 3, **paper}

    tab.build(CAT, DRAWING, ("PreviewImage", {"images": [2, 0]}), *map(saver, core.FORMATS))
    job = tab.queue()
    outputs = server.outputs(job)
    (drawing,), listed = server.pictures(outputs["3"]), server.get(f"/api/jobs/{job}")["outputs"]
    for node, kind in enumerate(core.FORMATS, 4):
        output, links = listed[str(node)], tab.page.locator(".atelier-result a:visible")
        assert {each["filename"] for each in output["images"] + output["files"]} >= set(output["text"])
        drawn = tab.page.evaluate("id => app.nodeOutputs[id].images", node)
        assert drawn[0] == output["images"][0] and all(tab.page.evaluate(SHOWS_A_PICTURE, each) for each in drawn)
        tab.look_at(node)
        paths = [download(tab, links.get_by_text(name).click, tmp_path) for name in output["text"]]
        assert paths[0].suffix == kind.suffix and len(paths) == 1 + kind.name.startswith(("plotter", "separations"))
        for path in paths:
            assert path.read_bytes() == (server.output / path.name).read_bytes()
            if path.suffix == ".svg":
                assert len(ElementTree.parse(path).findall(".//{*}g/*")) > 20
            elif not kind.name.startswith("plotter"):
                assert making.correlation(picture_in(path), drawing) > 0.9, path.name
        for note in output["notes"]:
            expect(tab.page.get_by_text(note)).to_be_visible()


def test_a_print_has_its_size_name_and_workflow_and_load_artwork_lists_what_is_saved(
    tab, server, each_renderer, tmp_path
):
    paper = {"print_size": "2x1in", "dpi": 50, "fit": "crop", "filename_prefix": "%date:yyyy-MM-dd%/ü-%width%"}
    savers = [("AtelierSaveArtwork", {"artwork": [2, 1], "format": "png", **paper})]
    savers.append(("AtelierSaveArtwork", {"artwork": [2, 1], "filename_prefix": tmp_path.name}))
    own = tab.build(CAT, DRAWING, *savers, ("AtelierLoadArtwork", {}))
    outputs = tab.run()
    assert outputs["3"]["text"][0].startswith(f"{datetime.date.today()}/ü-100_")
    choice = f"{outputs['4']['text'][0]} [output]"
    tab.page.wait_for_function("name => app.graph.getNodeById(5).widgets[0].options.values.includes(name)", arg=choice)

    tab.build(CAT, DRAWING, *savers)
    expect(tab.page.locator(".atelier-result a")).to_have_count(0)
    tab.switch_to(own)
    tab.look_at(3)
    with Image.open(download(tab, tab.page.get_by_role("link", name="ü-100").click, tmp_path)) as image:
        assert image.size == (100, 50) and image.info["dpi"] == pytest.approx((50, 50), abs=0.1)
        assert len(json.loads(image.text["workflow"])["nodes"]) == len(json.loads(image.text["prompt"])) == 5


def test_dropped_files_and_folders_are_kept_only_if_they_can_be_used(tab, server, each_renderer, tmp_path):
    (tmp_path / "mine" / "more").mkdir(parents=True)
    making.square("red").image.save(tmp_path / "mine" / "red ü.png")
    making.square("blue").image.save(tmp_path / "mine" / "more" / "red ü.png")
    making.square("lime").image.save(tmp_path / "lime.png")
    (tmp_path / "mine" / "cut.png").write_bytes((tmp_path / "lime.png").read_bytes()[:60])
    (tmp_path / "mine" / "notes.txt").write_text("not a picture")
    tab.build(("AtelierPatchLibrary", {}), ("PreviewImage", {"images": [1, 1]}), ("AtelierLoadArtwork", {}))

    def refuses(*causes):
        message = tab.page.locator(".p-toast-message", has_text=causes[0])
        for cause in causes:
            expect(message).to_contain_text(cause)
        message.get_by_role("button").click()

    tab.drop(1, tmp_path / "mine", tmp_path / "lime.png")
    refuses("2 of 5", "cut.png", "notes.txt is not a picture")
    assert len(list((server.input / tab.value(1, "folder")).iterdir())) == 3
    assert server.pictures(tab.run()["2"])[0].amin((0, 2, 3)).max() == 0  # the contact sheet has all three colours

    before = tab.value(3, "file")
    tab.drop(3, tmp_path / "lime.png", shutil.copy(tmp_path / "lime.png", tmp_path / "lime.atelier"))
    refuses("2 of 2", "lime.png is not an artwork", "lime.atelier")
    assert tab.value(3, "file") == before and not list(server.input.glob("lime.*"))
    tab.drop(3, core.save_artwork(making.artwork(), tmp_path / "dropped.atelier"))
    tab.page.wait_for_function("app.graph.getNodeById(3).widgets[0].value === 'dropped.atelier'")
    assert core.load_artwork(server.input / "dropped.atelier").size == making.artwork().size

    tab.build(("AtelierTrainArtist", {}))
    tab.drop(1, tmp_path / "mine")
    refuses("2 of 4", "cut.png", "notes.txt is not a picture")
    assert len(core.Photographs.from_folder(server.input / tab.value(1, "folder")).digests) == 2


def test_an_exported_workflow_brings_its_editors_collage_with_it(tab, server, tmp_path):
    artwork, snapshots = making.artwork(making.patch_layer(3, seed=7)), server.input / "atelier-snapshots"
    state = {"version": 1, "snapshot": take_snapshot(artwork, snapshots), "changed": {"0": {"deleted": True}}}
    tab.build(("AtelierCollageEditor", {"edits": json.dumps(state)}), ("PreviewImage", {"images": [1, 1]}))
    (before,) = server.pictures(tab.run()["2"])

    def export():
        tab.page.evaluate("void app.extensionManager.command.execute('Comfy.ExportWorkflow')")
        tab.page.get_by_role("button", name="Confirm").click()

    exported = download(tab, export, tmp_path)
    (snapshots / state["snapshot"]).unlink()
    server.request("/free", {"free_memory": True})  # the cache
    tab.page.locator("#comfy-file-input").set_input_files(exported)
    tab.page.wait_for_function("app.extensionManager.workflow.activeWorkflow.filename.endsWith('(2)') || false")
    expect(tab.page.locator(".atelier-status")).to_contain_text("2 patches")
    assert making.difference(server.pictures(tab.run()["2"])[0], before) == 0
    assert "atelier_snapshots" not in json.dumps(tab.page.evaluate("app.graphToPrompt()"))


@pytest.mark.parametrize("medium", ["oil", "watercolour", "ink", "contour", "scratchboard"])
def test_the_medium_nodes_widgets_take_and_keep_the_values_of_its_base(medium, tab):
    script = """async (medium) => {
        const node = LiteGraph.createNode("AtelierMedium");
        app.graph.add(node);
        node.widgets.find(({ name }) => name === "based_on").value = medium;
        // What a widget does when its value is typed again.
        node.widgets.filter(({ type }) => type === "number").forEach((widget) => widget.callback(widget.value));
        return (await app.graphToPrompt()).output[node.id].inputs;
    }"""
    inputs = tab.page.evaluate(script, medium)
    given = {name.removeprefix("based_on."): value for name, value in inputs.items() if name.startswith("based_on.")}
    assert "finest" in given and given == {name: getattr(core.MEDIA[medium], name) for name in given}


def test_advanced_inputs_are_folded_away_at_first(tab, each_renderer):
    tab.build(("AtelierSaveArtwork", {}))
    script = """LiteGraph.vueNodesMode
        ? document.querySelector("[data-node-id]").innerText.includes("bleed")
        : app.graph.nodes[0].getLayoutWidgets().some(({ name }) => name === "bleed")"""
    tab.look_at(1)
    assert not tab.page.evaluate(script)
    tab.press_button(1, "Show advanced inputs")
    tab.page.wait_for_function(script)


def test_no_templates_nodes_cover_each_other_once_they_show_pictures(tab, each_renderer):
    for template in (ROOT / "workflows").glob("*.json"):
        boxes = boxes_after_a_run(tab, json.loads(template.read_text("utf-8")))
        for first, second in itertools.combinations(boxes.values(), 2):
            apart = [first[axis + 2] <= second[axis] or second[axis + 2] <= first[axis] for axis in (0, 1)]
            assert any(apart), f"{template.stem}: run `python tests/host/arrange.py`"


def test_the_hosts_search_finds_our_nodes_by_everyday_words(tab):
    tab.build(CAT)
    tab.page.mouse.dblclick(900, 900)
    dialog = tab.page.get_by_role("dialog")
    field = dialog.get_by_role("combobox", name="Add a node")
    painting = dict.fromkeys(("paint", "oil", "watercolor", "watercolour", "sketch"), "BrushArtist")
    for word, node in (painting | {"mosaic": "CollageOptimizer", "plotter": "SaveArtwork"}).items():
        field.fill("zzzzqq")
        expect(dialog.get_by_role("option")).to_have_count(0)
        field.fill(word)
        expect(dialog.get_by_role("option").first).to_be_visible()
        assert node in " ".join(dialog.get_by_role("option").all_inner_texts()[:5]), word
    tab.page.keyboard.press("Escape")
