// Atelier's additions to the graph editor.
import { app } from "../../scripts/app.js";
import { element } from "./editor/dom.js";
import { acceptArtworks, acceptPatches } from "./graph/drops.js";
import { editorWidget, watchEditors } from "./graph/editors.js";
import { showText } from "./graph/results.js";
import { requestJson } from "./graph/server.js";
import { addStopButton } from "./graph/stop.js";
import { watchWorkflows } from "./graph/workflows.js";

const ADDITIONS = {
  AtelierDirdist: showText,
  AtelierSaveArtwork: showText,
  AtelierLoadArtwork: acceptArtworks,
  AtelierPatchLibrary: acceptPatches,
  AtelierCollageEditor: (node) => node.setSize([620, 680]),
};

let stoppable = [];

app.registerExtension({
  name: "Atelier",
  async init() {
    document.head.append(element("link", { rel: "stylesheet", href: new URL("atelier.css", import.meta.url) }));
    watchWorkflows();
    watchEditors();
    stoppable = await requestJson("stoppable");
  },
  getCustomWidgets: () => ({ ATELIER_EDITS: editorWidget }),
  nodeCreated(node) {
    if (stoppable.includes(node.comfyClass)) addStopButton(node);
    ADDITIONS[node.comfyClass]?.(node);
  },
});
