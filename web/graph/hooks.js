// Small ways of joining the host's nodes and objects.
import { app } from "../../../scripts/app.js";

/** Run `addition` after whatever the node already does for an event. */
export function also(node, event, addition) {
  const original = node[event];
  node[event] = function (...given) {
    const result = original?.apply(this, given);
    addition(...given);
    return result;
  };
}

/** Replace a method with `wrapper(callOriginal, ...arguments)`. */
export function around(object, method, wrapper) {
  const original = object[method];
  object[method] = function (...given) {
    return wrapper(() => original.apply(this, given), ...given);
  };
}

export function addElementWidget(node, name, type, element, options) {
  element.dataset.atelierWidget = name;
  // An undo or a change of workflow rebuilds the node, but Vue goes on showing the element of the old node with that id.
  also(node, "onAdded", () => {
    const shown = document.querySelector(`[data-node-id="${CSS.escape(node.id)}"] [data-atelier-widget="${name}"]`);
    shown?.replaceWith(element);
  });
  return node.addDOMWidget(name, type, element, { hideOnZoom: false, ...options });
}

export function toast(severity, summary, detail) {
  app.extensionManager.toast.add({ severity, summary, detail });
}
