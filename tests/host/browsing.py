"""ComfyUI's own front end, in Chromium."""

import itertools
import json
import shutil
from contextlib import contextmanager

from comfy_server import ROOT
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

_FLAGS = [
    "--disable-gpu",  # emulating one costs several times more than drawing without it
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_NUMBERS = itertools.count()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


class Tab:
    def __init__(self, browser, server, vue=False):
        self.server, self.errors = server, []
        server.request(
            "/api/settings",
            {"Comfy.TutorialCompleted": True, "Comfy.VueNodes.Enabled": vue, "Comfy.Minimap.Visible": False},
        )
        self.page = browser.new_context(viewport={"width": 1600, "height": 1200}).new_page()
        self.page.on(
            "pageerror", lambda error: "/extensions/" in (error.stack or "") and self.errors.append(error.stack)
        )
        self.page.set_default_timeout(120_000)  # Vue nodes showing a run's progress can swamp a busy machine
        self.page.goto(server.url)
        self._ready()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.context.close()
        self.server.request("/interrupt", {})  # or a failed test's endless run would hold up all the rest
        assert self.errors == []

    def _ready(self):
        self.page.wait_for_function(
            "window.LiteGraph?.registered_node_types.AtelierBrushArtist"
            " && window.app?.extensionManager?.workflow.activeWorkflow"
            " && !app.extensionManager.spinner"
            " && app.api.clientId",  # a prompt queued before the socket opens reports to no one
            timeout=120_000,
        )

    def reload(self):
        self.page.wait_for_timeout(1200)  # the front end saves its draft after a pause
        self.page.once("dialog", lambda dialog: dialog.accept())
        self.page.reload()
        self._ready()

    def use_vue_nodes(self, vue):
        self.page.evaluate("vue => app.extensionManager.setting.set('Comfy.VueNodes.Enabled', vue)", vue)

    def open(self, template, folder=ROOT / "workflows"):
        return self.load(json.loads((folder / f"{template}.json").read_text()))

    def load(self, workflow):
        """Open a workflow in a new workflow tab, and give that tab's name."""
        name = f"w{next(_NUMBERS):03}"
        self.page.evaluate("([workflow, name]) => app.loadGraphData(workflow, true, true, name)", [workflow, name])
        return name

    def build(self, *nodes):
        """As `load`, from nodes that are each `(class, inputs)`. Ids count from 1, and a link is `[id, output]`."""
        name = f"w{next(_NUMBERS):03}"
        prompt = {
            id_: {"class_type": kind, "inputs": self._defaults(kind) | inputs}
            for id_, (kind, inputs) in enumerate(nodes, 1)
        }
        script = """async ([prompt, name]) => {
            await app.loadApiJson(prompt, name);
            app.graph.nodes.forEach((node, index) => (node.pos = [700 * index, 0]));
            app.extensionManager.workflow.activeWorkflow.changeTracker.captureCanvasState();
        }"""
        self.page.evaluate(script, [prompt, name])
        return name

    def _defaults(self, kind):
        """Without these, the host gives a widget the value that it had in the last graph that was built."""
        inputs = self.server.get(f"/object_info/{kind}").get(kind, {}).get("input", {})
        specs = inputs.get("required", {}) | inputs.get("optional", {})
        return {name: spec[1]["default"] for name, spec in specs.items() if spec[1:] and "default" in spec[1]}

    def switch_to(self, name):
        self.page.locator(".workflow-tab", has_text=name).click()
        self.page.wait_for_function("name => app.extensionManager.workflow.activeWorkflow.filename === name", arg=name)

    def press_run(self):
        """With the mouse, which takes the focus from where it was."""
        return self.server.outputs(self.queue(self.page.get_by_test_id("queue-button").click))

    def press_button(self, node, name):
        self.look_at(node)
        if self.page.evaluate("LiteGraph.vueNodesMode"):
            self.page.locator(f'[data-node-id="{node}"]').get_by_role("button", name=name).dispatch_event("click")
        else:
            down = "node.widgets.find(widget => (widget.label ?? widget.name) === given).y + 10"
            place = f"app.canvasPosToClientPos([node.pos[0] + 100, node.pos[1] + {down}])"
            self.page.mouse.click(*self.on_node(node, place, name))

    def drop(self, node, *paths):
        """Drag files and folders from the desktop on to a node."""
        self.look_at(node)
        x, y = self.on_node(node, "app.canvasPosToClientPos([node.pos[0] + 100, node.pos[1] + 10])")
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        session = self.page.context.new_cdp_session(self.page)
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})

    def on_node(self, node, script, argument=None):
        """Evaluate `script` with `node` as the node of that id."""
        return self.page.evaluate(
            f"([id, given]) => {{ const node = app.graph.getNodeById(id); return {script} }}", [node, argument]
        )

    def nodes(self, kind):
        return self.page.evaluate(
            "kind => app.graph.nodes.filter(node => node.type === kind).map(node => node.id)", kind
        )

    def set(self, node, **values):
        self.on_node(
            node,
            "Object.entries(given).forEach(([name, value]) => node.widgets.find(w => w.name === name).value = value)",
            values,
        )

    def value(self, node, name):
        return self.on_node(node, "node.widgets.find(widget => widget.name === given).value", name)

    def look_at(self, node):
        self.on_node(
            node,
            "(app.canvas.ds.scale = 1,"
            " app.canvas.ds.offset = [420 - node.pos[0], 190 - node.pos[1]], app.canvas.setDirty(true, true))",
        )
        self.page.wait_for_timeout(400)

    def boxes(self):
        """Each node's left, top, right and bottom as it is drawn, with its title, in the graph's units."""
        self.page.evaluate("""async () => {
            Object.assign(app.canvas.ds, { scale: 0.35, offset: [300, 400] }); // only what is in view is laid out
            for (let frame = 0; frame < 6; frame++) {
                app.canvas.draw(true, true);
                await new Promise((resume) => setTimeout(resume, 40));
            }
        }""")
        return self.page.evaluate("""() => Object.fromEntries(app.graph.nodes.map((node) => {
            const shown = document.querySelector(`[data-node-id="${node.id}"]`);
            const [x, y] = [node.pos[0], node.pos[1] - LiteGraph.NODE_TITLE_HEIGHT];
            const drawn = [node.size[0], Math.max(node.size[1], node.computeSize()[1]) + LiteGraph.NODE_TITLE_HEIGHT];
            const [width, height] = shown ? [shown.offsetWidth, shown.offsetHeight] : drawn;
            return [node.id, [x, y, x + width, y + height]];
        }))""")

    def queue(self, press=None):
        with self.page.expect_response(
            lambda response: response.url.endswith("/prompt") and response.request.method == "POST"
        ) as sent:
            press() if press else self.page.evaluate("app.queuePrompt(0)")
        answer = sent.value.json()
        assert sent.value.ok and not answer["node_errors"], answer
        return answer["prompt_id"]

    def run(self):
        return self.server.outputs(self.queue())

    def record(self, event):
        """Keep the details of the server's events of one kind, for `wait_for`."""
        self.page.evaluate(
            "name => { (window.seen ??= {})[name] = [];"
            " app.api.addEventListener(name, event => seen[name].push(event.detail)) }",
            event,
        )

    def wait_for(self, event, test="true"):
        self.page.wait_for_function(f"seen['{event}'].some(detail => {test})", timeout=120_000, polling=50)
