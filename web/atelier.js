// Atelier's additions to the graph editor.
import { app } from "../../scripts/app.js";
import { api } from "../../scripts/api.js";
import { element } from "./editor/dom.js";
import { Editor } from "./editor/editor.js";

const editors = new WeakMap();

/** Run `addition` after whatever the node already does for an event. */
function also(node, event, addition) {
  const original = node[event];
  node[event] = function (...given) {
    const result = original?.apply(this, given);
    addition(...given);
    return result;
  };
}

function editorWidget(node, name) {
  const editor = new Editor(
    (path) => api.apiURL(`/atelier/snapshots/${path}`),
    (path, options) => api.fetchApi(`/atelier/snapshots/${path}`, options),
    () => app.extensionManager.workflow.activeWorkflow?.changeTracker.captureCanvasState(),
  );
  editors.set(node, editor);
  const widget = node.addDOMWidget(name, "ATELIER_EDITS", editor.element, {
    getValue: () => editor.value,
    setValue: (value) => (editor.value = value),
    getMinHeight: () => 520,
    hideOnZoom: false,
  });
  return { widget, minWidth: 560 };
}

function addStopButton(node) {
  const stop = () => api.fetchApi(`/atelier/stop/${node.id}`, { method: "POST" });
  const button = node.addWidget("button", "Stop and keep", null, stop, { serialize: false });
  button.serialize = false;
  button.tooltip = "End this node's run now, and go on with the artwork so far.";
}

function showText(node) {
  const line = element("div", { className: "atelier-result" });
  node.addDOMWidget("result", "ATELIER_RESULT", line, { serialize: false, getMinHeight: () => 40 }).serialize = false;
  also(node, "onExecuted", ({ text }) => (line.textContent = text?.join("\n") ?? ""));
}

/** Upload dropped files to the input folder, and choose what `chosen` makes of the last one. */
function acceptFiles(node, widgetName, folderFor, chosen) {
  const widget = node.widgets.find(({ name }) => name === widgetName);
  node.onDragOver = (event) => event.dataTransfer.types.includes("Files");
  node.onDragDrop = async (event) => {
    const files = [...event.dataTransfer.files];
    const subfolder = folderFor(widget.value);
    for (const file of files) {
      const body = new FormData();
      body.append("image", file);
      body.append("subfolder", subfolder);
      const response = await api.fetchApi("/upload/image", { method: "POST", body });
      if (!response.ok) {
        const detail = `${file.name}: ${response.statusText}`;
        app.extensionManager.toast.add({ severity: "error", summary: "Upload failed", detail });
        continue;
      }
      const value = chosen(await response.json());
      if (!widget.options.values.includes(value)) widget.options.values.push(value);
      widget.value = value;
    }
    node.setDirtyCanvas(true);
    return files.length > 0;
  };
}

const DROPPED = "atelier-patches/";
const ADDITIONS = {
  AtelierCollageOptimizer: addStopButton,
  AtelierDirdist: showText,
  AtelierSaveArtwork: showText,
  AtelierLoadArtwork: (node) => acceptFiles(node, "file", () => "", ({ name }) => name),
  // Files join a folder that earlier drops made, and never one of the artist's own.
  AtelierPatchLibrary: (node) =>
    acceptFiles(
      node,
      "folder",
      (current) => (current.startsWith(DROPPED) ? current : DROPPED + new Date().toISOString().replace(/[:.]/g, "-")),
      ({ subfolder }) => subfolder,
    ),
  AtelierCollageEditor: (node) => {
    also(node, "onExecuted", ({ snapshot }) => snapshot?.length && editors.get(node).offer(snapshot[0]));
    node.setSize([620, 680]);
  },
};

app.registerExtension({
  name: "Atelier",
  init() {
    document.head.append(element("link", { rel: "stylesheet", href: new URL("atelier.css", import.meta.url) }));
  },
  getCustomWidgets: () => ({ ATELIER_EDITS: editorWidget }),
  nodeCreated: (node) => ADDITIONS[node.comfyClass]?.(node),
});
