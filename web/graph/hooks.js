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

/** A value for each of some nodes, for as long as the node is in the workflow on screen. */
export class LiveNodes {
  #values = new Map();
  #left;

  /** `left(value)` is called once a node has gone. */
  constructor(left = () => {}) {
    this.#left = left;
  }

  keep(node, value) {
    also(node, "onAdded", () => this.#values.set(node, value));
    also(node, "onRemoved", () => this.#drop(node));
  }

  #drop(node) {
    if (this.#values.has(node)) this.#left(this.#values.get(node));
    this.#values.delete(node);
  }

  /** Pairs of a node and its value. The host doesn't tell a node in a subgraph when its workflow is replaced. */
  get all() {
    const graphs = new Set([app.rootGraph, ...app.rootGraph.subgraphs.values()]);
    for (const node of this.#values.keys()) if (!graphs.has(node.graph)) this.#drop(node);
    return [...this.#values];
  }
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
