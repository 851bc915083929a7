// The buttons, sliders, keys and library around the canvas.
import { url } from "../graph/server.js";
import { element } from "./dom.js";
import { RANGES, limited } from "./geometry.js";

const NUDGE = 1 / 512;

export class Controls {
  #editor;
  #refreshers = [];
  keys = element("input", { className: "atelier-keys", readOnly: true, ariaLabel: "Collage editor's keys" });
  library = element("div", { className: "atelier-library", hidden: true });

  constructor(editor) {
    this.#editor = editor;
    const [loaded, chosen] = [() => editor.snapshot, () => editor.selected];
    const takeInput = this.#button("Take input", "Empty the editor, so that the next run fills it from its input", () => editor.value, () => editor.replace(""));
    this.#refreshers.push(() => takeInput.classList.toggle("atelier-notice", editor.inputChanged));
    this.top = element("div", { className: "atelier-bar" },
      this.#button("Take latest result", "Go on from what the optimiser last made of this collage", loaded, () => editor.takeLatest()),
      takeInput,
      this.#button("Undo", "Ctrl+Z", () => editor.history.canUndo, () => editor.undo(), { className: "atelier-right" }),
      this.#button("Redo", "Ctrl+Shift+Z", () => editor.history.canRedo, () => editor.redo()),
      this.#button("Large", "Open large, or close", () => true, () => editor.toggleLarge()),
    );
    const pin = this.#button("Pin", "Keep it on top and exactly here while the optimiser works (P)", chosen, () => editor.togglePin());
    this.#refreshers.push(() => (pin.ariaPressed = String(editor.selected?.pinned ?? false)));
    this.bottom = element("div", { className: "atelier-bar" },
      pin,
      this.#button("Raise", "Over the next patch that it overlaps (Page Up)", chosen, () => editor.restack(1)),
      this.#button("Lower", "Under the next patch that it overlaps (Page Down)", chosen, () => editor.restack(-1)),
      this.#button("Duplicate", "D", chosen, () => editor.duplicate()),
      this.#button("Delete", "Delete", chosen, () => editor.change({ deleted: true })),
      this.#button("Swap…", "For another cut-out of the library", chosen, () => this.#browse((source) => editor.change({ source }))),
      this.#button("Add…", "From the library", loaded, () => this.#browse((source) => editor.add({ source }))),
    );
    this.sliders = element("div", { className: "atelier-sliders" }, ...Object.keys(RANGES).map((name) => this.#slider(name)));
    // The graph leaves keys alone while a text field has the focus, so a hidden one takes them.
    this.keys.onkeydown = (event) => this.pressKey(event);
  }

  refresh() {
    this.#refreshers.forEach((refresh) => refresh());
  }

  #button(label, title, enabled, action, more = {}) {
    const button = element("button", { type: "button", title, ...more }, label);
    button.onclick = () => {
      action();
      this.#editor.focus();
    };
    this.#refreshers.push(() => (button.disabled = !enabled()));
    return button;
  }

  #slider(name) {
    const editor = this.#editor;
    const [toSlider, fromSlider] = name === "size" ? [Math.log, Math.exp] : [Number, Number];
    const [min, max] = RANGES[name].map(toSlider);
    const slider = element("input", { type: "range", min, max, step: (max - min) / 400 });
    slider.oninput = () => editor.adjust({ [name]: fromSlider(slider.value) });
    slider.onchange = () => editor.commit();
    slider.onkeydown = (event) => event.key.startsWith("Arrow") || this.pressKey(event);
    this.#refreshers.push(() => {
      slider.disabled = !editor.selected;
      slider.value = editor.selected ? toSlider(limited(name, editor.selected[name], editor.snapshot.extent)) : (min + max) / 2;
    });
    return element("label", {}, element("span", {}, name), slider);
  }

  #browse(choose) {
    const { snapshot } = this.#editor;
    this.library.hidden = !this.library.hidden;
    if (this.library.hidden) return;
    this.library.replaceChildren(
      ...snapshot.cutouts.map(({ name }, source) => {
        const picture = element("img", { loading: "lazy", src: url(`snapshots/${snapshot.name}/cutout-${source}.png`), alt: name });
        const onclick = () => {
          this.library.hidden = true;
          choose(source);
          this.#editor.focus();
        };
        return element("button", { type: "button", title: name, onclick }, picture);
      }),
    );
  }

  pressKey(event) {
    const action = this.#actionFor(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  #actionFor({ key, shiftKey, altKey, ctrlKey, metaKey }) {
    const editor = this.#editor;
    const patch = editor.selected;
    if (ctrlKey || metaKey) {
      return { z: () => (shiftKey ? editor.redo() : editor.undo()), y: () => editor.redo() }[key.toLowerCase()];
    }
    if (key === "Escape" && !this.library.hidden) return () => (this.library.hidden = true);
    if (!patch) return null;
    const pace = shiftKey ? 10 : 1;
    const arrow = (right, down) => () =>
      editor.change(
        altKey
          ? { angle: patch.angle + right * pace * 0.02, size: patch.size * 1.02 ** (-down * pace) }
          : { x: patch.x + right * pace * NUDGE, y: patch.y + down * pace * NUDGE },
      );
    const remove = () => editor.change({ deleted: true });
    return {
      ArrowLeft: arrow(-1, 0), ArrowRight: arrow(1, 0), ArrowUp: arrow(0, -1), ArrowDown: arrow(0, 1),
      PageUp: () => editor.restack(1), PageDown: () => editor.restack(-1),
      p: () => editor.togglePin(), d: () => editor.duplicate(),
      Delete: remove, Backspace: remove, Escape: () => editor.select(null),
    }[key.length === 1 ? key.toLowerCase() : key];
  }
}
