// Keeps a node's list of files up to date. The host asks for such lists only when the page loads.
import { api } from "../../../scripts/api.js";
import { LiveNodes, also } from "./hooks.js";

const listed = new LiveNodes();

async function refreshListing(node, widget) {
  const response = await api.fetchApi(`/object_info/${node.comfyClass}`).catch(() => null);
  if (!response?.ok) return;
  const { required, optional } = (await response.json())[node.comfyClass].input;
  widget.options.values = { ...required, ...optional }[widget.name][1].options;
  widget.value ??= widget.options.values[0];
}

export const refreshListings = () => Promise.all(listed.all.map((pair) => refreshListing(...pair)));

export function keepListing(node, widgetName) {
  const widget = node.widgets.find(({ name }) => name === widgetName);
  listed.keep(node, widget);
  also(node, "onAdded", () => refreshListing(node, widget));
}

export function watchListings() {
  for (const ending of ["execution_success", "execution_error", "execution_interrupted"]) api.addEventListener(ending, refreshListings);
}
