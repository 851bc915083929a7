"""Spaces out the templates' nodes, so that none covers another once its picture appears, in either node renderer.

Run it after changing a template, or adding an input to a node. Nodes keep their columns and their order.
"""

import json
import tempfile
from pathlib import Path

from browsing import Tab, chromium
from comfy_server import ROOT, Server
from PIL import Image

_GAP = 50  # between nodes, with room for the badge over a title
_SAME_COLUMN = 150  # nodes whose left edges are nearer than this
_PROMPT_HEIGHT = 60  # beyond a text box's least

# What a run would put on the nodes. The picture is upright, since that takes the most room.
_PRETEND_TO_RUN = """async () => {
    const image = { filename: "upright.png", subfolder: "", type: "input" };
    const blob = await (await app.api.fetchApi("/view?" + new URLSearchParams(image))).blob();
    const send = (event, detail) => app.api.dispatchCustomEvent(event, detail);
    for (const { id, type } of app.graph.nodes) {
        if (/BrushArtist|VideoArtist|Imagination|Optimizer|TrainArtist|KSampler/.test(type))
            send("b_preview_with_metadata", { blob, nodeId: `${id}`, displayNodeId: `${id}`, jobId: "" });
        if (/BrushArtist|VideoArtist|Imagination|Optimizer|TrainArtist|Decoder|PatchLibrary/.test(type))
            send("progress_text", { nodeId: `${id}`, text: "step 1" });
        if (/^(Save|Preview|Load)Image$|SaveArtwork/.test(type))
            send("executed", { node: `${id}`, display_node: `${id}`, output: { images: [image] } });
    }
}"""
_LEAST_HEIGHTS = """Object.fromEntries(app.graph.nodes
    .filter(({ type }) => type.startsWith("Atelier") && !type.endsWith("Editor"))
    .map((node) => [node.id, [node.computeSize()[1], node.widgets.some(({ type }) => type === "customtext")]]))"""


def boxes_after_a_run(tab, workflow):
    Image.new("RGB", (512, 768), "grey").save(tab.server.input / "upright.png")
    tab.load(workflow)
    tab.page.evaluate(_PRETEND_TO_RUN)
    tab.boxes()  # drawing a node is what makes it fetch its picture
    return tab.boxes()


def _largest_sizes(tab, workflow):
    found = []
    for vue in (False, True):
        tab.use_vue_nodes(vue)
        found.append(boxes_after_a_run(tab, workflow))
    return {
        int(node): [max(boxes[node][axis + 2] - boxes[node][axis] for boxes in found) for axis in (0, 1)]
        for node in found[0]
    }


def _columns(nodes):
    columns = []
    for node in sorted(nodes, key=lambda node: node["pos"][0]):
        if not columns or node["pos"][0] - columns[-1][0]["pos"][0] >= _SAME_COLUMN:
            columns.append([])
        columns[-1].append(node)
    return [sorted(column, key=lambda node: node["pos"][1]) for column in columns]


def arrange(tab, path):
    workflow = json.loads(path.read_text("utf-8"))
    tab.use_vue_nodes(False)
    tab.load(workflow)
    heights = tab.page.evaluate(_LEAST_HEIGHTS)
    for node in workflow["nodes"]:
        if least := heights.get(str(node["id"])):
            node["size"][1] = round(least[0] + _PROMPT_HEIGHT * least[1])
    sizes, left = _largest_sizes(tab, workflow), 0
    for column in _columns(workflow["nodes"]):
        top = 0
        for node in column:
            node["pos"] = [left, top]
            top += round(sizes[node["id"]][1] + _GAP, -1)
        left += round(max(sizes[node["id"]][0] for node in column) + _GAP, -1)
    path.write_text(json.dumps(workflow, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        chromium() as browser,
        Tab(browser, server) as opened,
    ):
        for template in sorted((ROOT / "workflows").glob("*.json")):
            arrange(opened, template)
