// Folds a node's advanced controls away. Vue nodes do that themselves, but classic nodes show every control.
import { app } from "../../../scripts/app.js";
import { also, around } from "./hooks.js";

export function foldAdvanced(node) {
  if (!node.widgets?.some(({ options }) => options.advanced)) return;
  const open = () => node.showAdvanced || app.extensionManager.setting.get("Comfy.Node.AlwaysShowAdvancedWidgets");
  const folded = (widget) => widget.options?.advanced && !open() && node.getSlotFromWidget(widget)?.link == null;
  around(node, "isWidgetVisible", (visible, widget) => visible() && !folded(widget));
  around(node, "getLayoutWidgets", (all) => all().filter((widget) => !folded(widget)));

  const label = () => (button.label = node.showAdvanced ? "Hide advanced inputs" : "Show advanced inputs");
  const toggle = () => {
    const [width, height] = node.size;
    const spare = height - node.computeSize()[1];
    node.showAdvanced = !node.showAdvanced;
    node.setSize([width, node.computeSize()[1] + Math.max(spare, 0)]);
    label();
  };
  const button = node.addWidget("button", "advanced", null, toggle, { serialize: false, canvasOnly: true });
  button.serialize = false;
  label();
  also(node, "onConfigure", label);
  node.setSize([node.size[0], node.computeSize()[1]]);
}
