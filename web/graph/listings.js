// Keeps a node's list of files up to date. The host asks for such lists only when the page loads.
import { api } from "../../../scripts/api.js";
import { also } from "./hooks.js";

const listed = new Map(); // each node's widget, while the node is in a graph

export async function refreshListing(node) {
  const widget = listed.get(node);
  const response = await api.fetchApi(`/object_info/${node.comfyClass}`).catch(() => null);
  if (!widget || !response?.ok) return;
  const { required, optional } = (await response.json())[node.comfyClass].input;
  widget.options.values = { ...required, ...optional }[widget.name][1].options;
  widget.value ??= widget.options.values[0];
}

export function keepListing(node, widgetName) {
  also(node, "onAdded", () => {
    listed.set(node, node.widgets.find(({ name }) => name === widgetName));
    refreshListing(node);
  });
  also(node, "onRemoved", () => listed.delete(node));
}

export function watchListings() {
  for (const ending of ["execution_success", "execution_error", "execution_interrupted"]) {
    api.addEventListener(ending, () => [...listed.keys()].forEach(refreshListing));
  }
}
