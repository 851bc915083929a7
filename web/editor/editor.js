// The collage editor. Its text is the truth: the patches on show are always that text, applied to a snapshot.
import { requestJson } from "../graph/server.js";
import { Controls } from "./controls.js";
import { element } from "./dom.js";
import { RANGES, limited, lowestFirst, placement } from "./geometry.js";
import { History, NEW_PATCH, VERSION, applyEdits, describeEdits, fresh } from "./history.js";
import { Snapshot } from "./snapshot.js";
import { Stage } from "./stage.js";

const [FIRST_RETRY, SLOWEST_RETRY] = [1000, 15_000]; // ms
const INPUT_CHANGED = "The input has changed, but this is still the earlier collage. To use the new one, press Take input and run.";

export class Editor {
  #memory = { history: new History() }; // also holds the latest result; see `remember`
  snapshot = null;
  patches = [];
  exact = null; // the server's picture of the current text, where the canvas can only approximate
  #row = null;
  #shown = 0; // counts calls of #show, so that a slow one can't overwrite a later one
  #status = element("div", { className: "atelier-status" });
  #notice = element("div", { className: "atelier-notice", hidden: true }, INPUT_CHANGED);
  #retry;
  #changed;
  #stage;
  #controls;
  #root;

  /** `changed()` is called when the text has changed. */
  constructor(changed) {
    this.#changed = changed;
    const [stage, controls] = ([this.#stage, this.#controls] = [new Stage(this), new Controls(this)]);
    const middle = element("div", { className: "atelier-stage" }, stage.picture, stage.overlay, controls.library, controls.keys);
    this.#root = element("div", { className: "atelier-editor" }, controls.top, this.#notice, middle, this.#status, controls.bottom, controls.sliders);
    // The graph must not take these for dragging the node or zooming.
    this.#root.onpointerdown = (event) => event.button === 0 && event.stopPropagation();
    controls.library.onwheel = (event) => event.stopPropagation();
    controls.library.dataset.captureWheel = "true";
    this.element = element("div", { className: "atelier-home" }, this.#root);
    this.#show();
  }

  get value() {
    return this.history.text;
  }

  set value(text) {
    if (text === this.value) return;
    this.#memory.history = Object.assign(new History(), { text: String(text ?? "") });
    this.#show();
  }

  get history() {
    return this.#memory.history;
  }

  /** Keep the undo history in an object that outlives this editor, and go on with any that is already there. */
  remember(memory) {
    if (memory === this.#memory) return;
    (memory.history ??= this.history).moveTo(this.value);
    this.#memory = memory;
    this.#controls.refresh();
  }

  get inputChanged() {
    return !this.#notice.hidden;
  }

  set inputChanged(changed) {
    this.#notice.hidden = !changed;
    this.#controls.refresh();
  }

  get visible() {
    return this.#root.checkVisibility();
  }

  close() {
    this.#shown++;
    clearTimeout(this.#retry);
    if (this.#root.closest("dialog")) this.toggleLarge();
  }

  pressKey(event) {
    this.#controls.pressKey(event);
  }

  get selected() {
    const patch = this.patches[this.#row];
    return patch && !patch.deleted ? patch : null;
  }

  focus() {
    this.#controls.keys.focus({ preventScroll: true });
  }

  select(patch) {
    if (!this.snapshot) return;
    this.#row = this.patches.indexOf(patch);
    this.#refresh();
  }

  // Changing patches.

  /** Change the selected patch as part of a gesture, which `commit` ends. */
  adjust(changes) {
    if (!this.selected) return;
    for (const [name, value] of Object.entries(changes)) this.selected[name] = name in RANGES ? limited(name, value, this.snapshot.extent) : value;
    this.exact = null;
    this.#stage.invalidate(true);
    this.#controls.refresh();
  }

  commit() {
    this.replace(describeEdits(this.snapshot.name, this.snapshot.patches, this.patches));
  }

  change(changes) {
    this.adjust(changes);
    this.commit();
  }

  add(patch) {
    const [width, height] = this.snapshot.extent;
    this.#row = this.patches.push({ ...NEW_PATCH, x: width / 2, y: height / 2, ...patch, order: this.#top() }) - 1;
    this.commit();
  }

  duplicate() {
    const { x, y } = this.selected;
    const { extent } = this.snapshot;
    this.add({ ...this.selected, x: limited("x", x + 0.02, extent), y: limited("y", y + 0.02, extent) });
  }

  /** Pinning also raises a patch past the orders that the optimiser can give, so it is never buried. */
  togglePin() {
    this.change(this.selected.pinned ? { pinned: false } : { pinned: true, order: this.#top() });
  }

  #top() {
    return Math.max(1, ...lowestFirst(this.patches).map(({ order }) => order)) + 0.001;
  }

  /** Past the next patch, up or down, that this one overlaps, so that each press shows. */
  restack(direction) {
    const [patch, stack] = [this.selected, lowestFirst(this.patches)];
    if (direction < 0) stack.reverse();
    const own = this.#opaquePoints(patch);
    const at = stack.findIndex((other, index) => index > stack.indexOf(patch) && own.some((point) => this.snapshot.covers(other, point)));
    if (at < 0) return;
    const next = stack.slice(at).find(({ order }) => order !== stack[at].order);
    this.change({ order: next ? (stack[at].order + next.order) / 2 : stack[at].order + direction * 0.001 });
  }

  #opaquePoints(patch) {
    const steps = [-0.8, -0.55, -0.3, 0, 0.3, 0.55, 0.8];
    const [wide, tall] = this.snapshot.cutouts[patch.source].extent;
    const points = steps.flatMap((x) => steps.map((y) => placement(patch).transformPoint({ x: x * wide, y: y * tall })));
    return points.filter((point) => this.snapshot.covers(patch, point));
  }

  // Changing the text.

  replace(text) {
    this.history.commit(text);
    this.#edited();
  }

  undo() {
    this.history.undo();
    this.#edited();
  }

  redo() {
    this.history.redo();
    this.#edited();
  }

  startFrom(snapshot) {
    this.replace(fresh(snapshot));
  }

  async takeLatest() {
    try {
      const asked = { state: JSON.parse(this.value), result: this.#memory.result?.name ?? null };
      const turn = this.#shown;
      const { snapshot } = await requestJson("latest", JSON.stringify(asked));
      if (turn !== this.#shown) return;
      delete this.#memory.result; // or a second press would throw away the edits made since
      this.startFrom(snapshot);
    } catch (error) {
      this.#say(error.message, true);
    }
  }

  #edited() {
    this.#show();
    this.#changed();
  }

  // Showing.

  async #show(wait = FIRST_RETRY) {
    clearTimeout(this.#retry);
    const [turn, text] = [++this.#shown, this.value];
    const current = () => turn === this.#shown;
    this.#root.ariaBusy = "true";
    try {
      const state = text.trim() ? JSON.parse(text) : null;
      if (state && state.version !== VERSION) throw new Error(`These edits have version ${state.version}: update Atelier.`);
      if (state?.snapshot !== this.snapshot?.name) {
        this.#empty();
        const snapshot = state && (await Snapshot.open(state.snapshot));
        if (!current()) return;
        this.snapshot = snapshot;
      }
      [this.patches, this.exact] = [state ? applyEdits(this.snapshot.patches, state) : [], null];
      this.#refresh();
      if (!state) return;
      await this.snapshot.load(lowestFirst(this.patches));
      const exact = current() && this.snapshot.summed ? await this.snapshot.rendered(text) : null;
      if (!current()) return;
      this.exact = exact;
      this.#refresh();
    } catch (error) {
      if (!current()) return;
      this.#empty(); // the text stays as it is, so no edit is lost
      this.#say(error.message, true);
      this.#retry = setTimeout(() => this.#show(Math.min(2 * wait, SLOWEST_RETRY)), wait);
    } finally {
      if (current()) this.#root.ariaBusy = "false";
    }
  }

  #empty() {
    [this.snapshot, this.patches, this.exact, this.#row] = [null, [], null, null];
    this.#controls.library.hidden = true;
    this.#refresh();
  }

  #refresh() {
    this.#stage.invalidate();
    this.#controls.refresh();
    const shown = lowestFirst(this.patches);
    if (!this.snapshot) this.#say(this.value ? "Loading…" : "Run the workflow to bring a collage here.");
    else if (this.selected) this.#say(`${this.snapshot.cutouts[this.selected.source]?.name}: drag it, or its handles. Arrows nudge; with Alt they turn and scale.`);
    else this.#say(`${shown.length} patches, ${shown.filter(({ pinned }) => pinned).length} pinned. Click one to edit it.`);
  }

  #say(text, error = false) {
    this.#status.textContent = text;
    this.#status.classList.toggle("atelier-error", error);
  }

  toggleLarge() {
    const open = this.#root.closest("dialog");
    if (open) {
      this.element.append(this.#root);
      open.remove();
    } else {
      const dialog = element("dialog", { className: "atelier-large", onclose: () => this.toggleLarge() }, this.#root);
      document.body.append(dialog);
      dialog.showModal();
    }
    this.focus();
  }
}
