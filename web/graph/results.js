// What a node has to show after a run.
import { element } from "../editor/dom.js";
import { addElementWidget } from "./hooks.js";
import { follow } from "./workflows.js";

export function showText(node) {
  const line = element("div", { className: "atelier-result" });
  addElementWidget(node, "result", "ATELIER_RESULT", line, { serialize: false, getMinHeight: () => 40 }).serialize = false;
  follow(node, ({ output }) => (line.textContent = output?.text?.join("\n") ?? ""));
}
