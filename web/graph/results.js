// What a node has to show after a run: a number, or links to the files that it saved.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { applyTextReplacements } from "../../../scripts/utils.js";
import { element } from "../editor/dom.js";
import { addElementWidget, also } from "./hooks.js";
import { follow } from "./workflows.js";

const FILM_NODE_HEIGHT = 520;

/** `contents(output)` gives the elements and text to show. What is taller than `height` scrolls. */
function showOutput(node, height, contents) {
  const box = element("div", { className: "atelier-result" });
  box.style.maxHeight = `${height}px`;
  const room = () => height + 20; // with the host's margins
  addElementWidget(node, "result", "ATELIER_RESULT", box, { serialize: false, getMinHeight: room, getMaxHeight: room }).serialize = false;
  let shown;
  follow(node, ({ output }) => {
    if (output !== shown) box.replaceChildren(...contents((shown = output) ?? {}));
  });
}

export function showText(node) {
  showOutput(node, 40, ({ text = [] }) => [element("code", {}, text.join(", "))]);
}

function downloadLink(path) {
  const folders = path.split("/");
  const filename = folders.pop();
  const href = api.apiURL(`/view?${new URLSearchParams({ filename, subfolder: folders.join("/"), type: "output" })}`);
  return element("a", { href, download: filename, title: `Download ${path}` }, filename);
}

/** These are among a node's `images` only so that the host's assets list them. The node draws their previews. */
export function hideUndrawableFiles() {
  api.addEventListener("executed", ({ detail: { output } }) => {
    if (output?.notes && output.images) output.images = output.images.filter(({ filename }) => !/\.(psd|atelier)$/.test(filename));
  });
}

export function showSavedFiles(node) {
  showOutput(node, 84, ({ text = [], notes = [] }) => [...text.map(downloadLink), ...[...new Set(notes)].map((note) => element("p", {}, note))]);
  // The host makes room for a picture, but not for a film.
  also(node, "onExecuted", ({ animated }) => animated?.[0] && node.setSize([node.size[0], Math.max(node.size[1], FILM_NODE_HEIGHT)]));
  // As in Save Image, the browser fills in %date:yyyy-MM-dd% and %Node.widget%.
  const prefix = node.widgets.find(({ name }) => name === "filename_prefix");
  prefix.serializeValue = () => applyTextReplacements(app, prefix.value);
}
