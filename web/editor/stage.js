// The canvas: draws the collage and the selection, and turns the pointer into changes.
import { canvas, element } from "./dom.js";
import { DRAGS, distance, frame, lowestFirst } from "./geometry.js";

const SIDE = 1024; // px on the long side
const [HANDLE, GRAB, LEAST_FRAME] = [4.5, 9, 20]; // px on the screen
const CURSORS = { move: "move", rotate: "grab", scale: "nwse-resize", squeeze: "ew-resize", shear: "col-resize" };

export class Stage {
  picture = element("canvas", { className: "atelier-picture" });
  overlay = element("canvas", { className: "atelier-overlay" });
  #editor;
  #drag = null;
  #still = null; // what lies under and over the patch being changed, drawn once
  #queued = false;

  constructor(editor) {
    this.#editor = editor;
    this.overlay.onpointerdown = (event) => this.#press(event);
    this.overlay.onpointermove = (event) => this.#move(event);
    this.overlay.onlostpointercapture = () => this.#release();
    new ResizeObserver(() => this.#drawOverlay()).observe(this.overlay);
  }

  /** Draw on the next frame. `onlySelected` promises that no other patch has changed. */
  invalidate(onlySelected = false) {
    if (!onlySelected) this.#still = null;
    if (this.#queued) return;
    this.#queued = true;
    requestAnimationFrame(() => {
      this.#queued = false;
      this.#drawPicture();
      this.#drawOverlay();
    });
  }

  #drawPicture() {
    const { snapshot, patches, selected, exact } = this.#editor;
    const { width, height } = snapshot?.picture("under") ?? { width: 1, height: 1 };
    for (const each of [this.picture, this.overlay]) Object.assign(each, { width, height });
    if (!snapshot) return;
    const context = this.picture.getContext("2d");
    if (exact) return context.drawImage(exact, 0, 0);
    if (!this.#still) {
      const stack = lowestFirst(patches);
      const at = selected ? stack.indexOf(selected) : stack.length;
      const [under, over] = [canvas(width, height).getContext("2d"), canvas(width, height).getContext("2d")];
      under.drawImage(snapshot.picture("under"), 0, 0);
      snapshot.draw(under, stack.slice(0, at), SIDE);
      snapshot.draw(over, stack.slice(at + 1), SIDE);
      if (snapshot.covered) over.drawImage(snapshot.picture("above"), 0, 0);
      this.#still = { under: under.canvas, over: over.canvas };
    }
    context.drawImage(this.#still.under, 0, 0);
    snapshot.draw(context, selected ? [selected] : [], SIDE);
    context.drawImage(this.#still.over, 0, 0);
  }

  #drawOverlay() {
    const { patches, selected } = this.#editor;
    const context = this.overlay.getContext("2d");
    const pixel = this.#pixel();
    context.reset();
    context.scale(SIDE, SIDE);
    const outline = (colour, path, filled) => {
      context.beginPath();
      path();
      Object.assign(context, { strokeStyle: "#000", lineWidth: (filled ? 2 : 3) * pixel });
      context.stroke();
      Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 * pixel });
      filled ? context.fill() : context.stroke();
    };
    const dot = ({ x, y }, colour) => outline(colour, () => context.arc(x, y, HANDLE * pixel, 0, 2 * Math.PI), true);
    const line = (points) => outline("#fff", () => points.forEach(({ x, y }) => context.lineTo(x, y)));
    for (const patch of patches) if (patch.pinned && !patch.deleted) dot(patch, "#ffb020");
    if (!selected) return;
    const { corners, handles } = this.#frame();
    line([...corners, corners[0]]);
    for (const { kind, point, stalk } of handles) {
      if (stalk) line([stalk, point]);
      dot(point, kind === "scale" ? "#fff" : "#5ab4ff");
    }
  }

  /** One pixel of the screen, in the artwork's coordinates. */
  #pixel() {
    const box = this.overlay.getBoundingClientRect();
    return Math.max(this.overlay.width / (box.width || 1), this.overlay.height / (box.height || 1)) / SIDE;
  }

  #point({ clientX, clientY }) {
    const [box, pixel] = [this.overlay.getBoundingClientRect(), this.#pixel()];
    return {
      x: (clientX - box.left - box.width / 2) * pixel + this.overlay.width / 2 / SIDE,
      y: (clientY - box.top - box.height / 2) * pixel + this.overlay.height / 2 / SIDE,
    };
  }

  #frame() {
    const { snapshot, selected } = this.#editor;
    return frame(selected, snapshot.cutouts[selected.source].extent, LEAST_FRAME * this.#pixel());
  }

  #handleAt(point) {
    return this.#editor.selected && this.#frame().handles.find((handle) => distance(handle.point, point) < GRAB * this.#pixel());
  }

  /** The top patch that is opaque there. One that shows nowhere can still be picked by its centre. */
  #patchAt(point) {
    const { patches, snapshot } = this.#editor;
    const stack = lowestFirst(patches);
    return stack.findLast((patch) => snapshot.covers(patch, point)) ?? stack.findLast((patch) => distance(patch, point) < GRAB * this.#pixel());
  }

  #press(event) {
    const editor = this.#editor;
    if (event.button !== 0 || !editor.snapshot) return;
    event.preventDefault();
    editor.focus();
    const from = this.#point(event);
    const handle = this.#handleAt(from);
    if (!handle) editor.select(this.#patchAt(from));
    if (!editor.selected) return;
    this.#drag = { kind: handle?.kind ?? "move", from, patch: { ...editor.selected }, begun: false };
    this.overlay.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const [drag, to] = [this.#drag, this.#point(event)];
    const kind = drag?.kind ?? this.#handleAt(to)?.kind;
    Object.assign(this.overlay, { title: drag ? "" : (kind ?? "") }).style.cursor = CURSORS[kind] ?? "default";
    // A click that wobbles only selects.
    if (!drag || !(drag.begun ||= distance(drag.from, to) > 2 * this.#pixel())) return;
    this.#editor.adjust(DRAGS[kind](drag.patch, drag.from, to, this.#editor.snapshot.cutouts[drag.patch.source].extent));
  }

  #release() {
    if (this.#drag?.begun) this.#editor.commit();
    this.#drag = null;
  }
}
