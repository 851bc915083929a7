"""ComfyUI's own front end, in Chromium."""

import json
import shutil
from contextlib import contextmanager

from comfy_server import ROOT
from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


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

    def open(self, template):
        workflow = json.loads((ROOT / "workflows" / f"{template}.json").read_text())
        self.page.evaluate("([workflow, name]) => app.loadGraphData(workflow, true, true, name)", [workflow, template])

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

    def queue(self):
        with self.page.expect_response(
            lambda response: response.url.endswith("/prompt") and response.request.method == "POST"
        ) as sent:
            self.page.evaluate("app.queuePrompt(0)")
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
