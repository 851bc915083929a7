// The editor's state as the text that the workflow saves, with undo. docs/formats.md describes it.
export const VERSION = 1;

export const fresh = (snapshot) => JSON.stringify({ version: VERSION, snapshot, changed: {}, added: [] });

export class History {
  text = "";
  #past = [];
  #future = [];

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  commit(text) {
    if (text === this.text) return;
    this.#past.push(this.text);
    this.#future = [];
    this.text = text;
  }

  /** Go to a text that came from outside, such as from the graph's own undo, and keep the way back. */
  moveTo(text) {
    if (text === this.text) return;
    if (text === this.#past.at(-1)) this.undo();
    else if (text === this.#future.at(-1)) this.redo();
    else this.commit(text);
  }

  undo() {
    this.#move(this.#past, this.#future);
  }

  redo() {
    this.#move(this.#future, this.#past);
  }

  #move(from, to) {
    if (!from.length) return;
    to.push(this.text);
    this.text = from.pop();
  }
}

/** The snapshot's patches with the edits applied, then the added ones. Deleted ones keep their places. */
export function applyEdits(originals, { changed = {}, added = [] }) {
  return [...originals.map((patch, row) => ({ ...patch, ...changed[row] })), ...added.map((patch) => ({ ...NEW_PATCH, ...patch }))];
}

/** The state that turns `originals` into `patches`. */
export function describeEdits(snapshot, originals, patches) {
  const changed = {};
  originals.forEach((original, row) => {
    const differences = Object.entries(patches[row]).filter(([name, value]) => value !== original[name]);
    if (differences.length) changed[row] = Object.fromEntries(differences);
  });
  return JSON.stringify({ version: VERSION, snapshot, changed, added: patches.slice(originals.length) });
}

export const NEW_PATCH = {
  x: 0.5, y: 0.5, angle: 0, size: 0.1, squeeze: 0, shear: 0,
  red: 1, green: 1, blue: 1, hue: 0, saturation: 1, order: 1, source: 0, pinned: false,
};
