// The collage editor as a node's widget: how it meets the graph's jobs, undo, selection and keys.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { Editor } from "../editor/editor.js";
import { LiveNodes, addElementWidget } from "./hooks.js";
import { follow, ownId, recordChange, watchJobs } from "./workflows.js";

const editors = new LiveNodes((editor) => editor.close());

export function editorWidget(node, name) {
  const editor = new Editor(recordChange);
  const widget = addElementWidget(node, name, "ATELIER_EDITS", editor.element, {
    getValue: () => editor.value,
    setValue: (value) => (editor.value = value),
    getMinHeight: () => 520,
    selectOn: [], // a click on a patch must not select the node too, or Delete could mean either
  });
  editor.element.addEventListener("pointerdown", () => takeSelection(editor), true);
  editors.keep(node, editor);
  follow(node, (memory) => {
    editor.remember(memory);
    if (memory.offered && !editor.value) {
      node.properties.input = memory.offered.input;
      editor.startFrom(memory.offered.snapshot);
    }
    delete memory.offered;
    checkInput(node, editor);
  });
  return { widget, minWidth: 560 };
}

// The editor's input.

/** A number that changes when anything that feeds the node does. */
function inputSignature(node) {
  const upstream = new Set([node]);
  for (const each of upstream) {
    each.inputs.forEach((_, slot) => upstream.add(each.getInputNode(slot) ?? node));
    each.subgraph?.nodes.forEach((inner) => upstream.add(inner));
  }
  upstream.delete(node);
  const values = ({ widgets = [] }) => widgets.filter((each) => each.serialize !== false && each.options?.serialize !== false).map(({ value }) => value);
  const text = JSON.stringify([...upstream].map((each) => [each.type, each.mode, values(each)]));
  return upstream.size ? [...text].reduce((hash, letter) => (Math.imul(hash, 31) + letter.codePointAt(0)) | 0, 0) : null;
}

function checkInput(node, editor) {
  const now = editor.value ? inputSignature(node) : null;
  if (now !== null) node.properties.input ??= now;
  editor.inputChanged = now !== null && now !== node.properties.input;
}

// Jobs.

/** For each editor in a job its input's signature, and for each node that resumes one, which and how far downstream. */
function noteEditors(prompt) {
  const resumes = {};
  for (const id of Object.keys(prompt)) {
    let [source, depth] = [id, 0];
    while (Array.isArray(prompt[source]?.inputs.resume) && depth++ < Object.keys(prompt).length) source = prompt[source].inputs.resume[0];
    if (depth && prompt[source]?.class_type === "AtelierCollageEditor") resumes[id] = { editor: source, depth };
  }
  return { resumes, inputs: Object.fromEntries(editors.all.map(([node]) => [node.id, inputSignature(node)])) };
}

function fileOutput({ resumes, inputs }, id, { snapshot, editor_result: results }, memoryOf, job) {
  if (snapshot?.length) {
    memoryOf(id).offered = { snapshot: snapshot[0], input: inputs[ownId(id)] };
    if (memoryOf(id).result?.job !== job) delete memoryOf(id).result; // which was of another collage
  }
  if (!results?.length || !resumes[id]) return;
  const { editor, depth } = resumes[id];
  const memory = memoryOf(editor);
  // Cached outputs come in any order, and the last optimiser of a chain has the latest result.
  if (memory.result?.job !== job || memory.result.depth <= depth) memory.result = { name: results[0], job, depth };
}

// Selection. Either one patch is selected or the graph's nodes are, so keys always act on what looks selected.

function takeSelection(chosen) {
  app.canvas.deselectAll();
  editors.all.forEach(([, editor]) => editor === chosen || editor.select(null));
}

function yieldSelection() {
  if (app.canvas.selectedItems.size) editors.all.forEach(([, editor]) => editor.selected && editor.select(null));
}

/** After a click on Run or a pan the focus has left the editor, but its patch is still selected. */
function forwardKey(event) {
  if (event.ctrlKey || event.metaKey || !event.target.matches?.("body, canvas, button")) return;
  yieldSelection();
  editors.all.forEach(([, editor]) => editor.selected && editor.visible && editor.pressKey(event));
}

export function watchEditors() {
  watchJobs("editors", noteEditors, fileOutput);
  api.addEventListener("graphChanged", () => editors.all.forEach(([node, editor]) => checkInput(node, editor)));
  window.addEventListener("keydown", forwardKey, true);
  for (const event of ["pointerup", "keyup"]) window.addEventListener(event, () => setTimeout(yieldSelection), true);
}
