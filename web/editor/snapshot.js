// A snapshot's pictures, and drawing patches with them as core/render does.
import { request, requestJson } from "../graph/server.js";
import { canvas } from "./dom.js";
import { placement } from "./geometry.js";

const SPRITE_PIXELS = 60e6; // tinted copies are dropped past this
const probe = canvas(1, 1).getContext("2d", { willReadFrequently: true });

export class Snapshot {
  #pictures = new Map();
  #pending = new Map();
  #sprites = new Map();
  #spritePixels = 0;

  static async open(name) {
    const snapshot = Object.assign(new Snapshot(), await requestJson(`snapshots/${encodeURIComponent(name)}`), { name });
    await Promise.all([snapshot.#fetch("under"), snapshot.covered && snapshot.#fetch("above")]);
    return snapshot;
  }

  async #bitmap(path, body) {
    return createImageBitmap(await (await request(`snapshots/${this.name}/${path}`, body)).blob());
  }

  #fetch(part) {
    if (!this.#pending.has(part)) {
      const loading = this.#bitmap(`${part}.png`).then((bitmap) => this.#pictures.set(part, bitmap));
      this.#pending.set(part, loading);
      loading.catch(() => this.#pending.delete(part));
    }
    return this.#pending.get(part);
  }

  /** Fetch what these patches need before they can be drawn. */
  load(patches) {
    const kinds = this.shadow.opacity ? ["cutout", "shadow"] : ["cutout"];
    return Promise.all(patches.flatMap(({ source }) => kinds.map((kind) => this.#fetch(`${kind}-${source}`))));
  }

  picture(part) {
    return this.#pictures.get(part);
  }

  /** The server's own picture of a state. A canvas can't divide, so summed blends need it. */
  rendered(state) {
    return this.#bitmap("render", state);
  }

  /** Whether the patch has an opaque pixel at a point of the artwork. */
  covers(patch, point) {
    const [wide, tall] = this.cutouts[patch.source].extent;
    const { x, y } = placement(patch).inverse().transformPoint(point);
    const picture = this.picture(`cutout-${patch.source}`);
    if (!picture || Math.abs(x) >= wide || Math.abs(y) >= tall) return false;
    probe.clearRect(0, 0, 1, 1);
    probe.drawImage(picture, Math.floor(((x / wide + 1) / 2) * picture.width), Math.floor(((y / tall + 1) / 2) * picture.height), 1, 1, 0, 0, 1, 1);
    return probe.getImageData(0, 0, 1, 1).data[3] > 127;
  }

  draw(context, patches, scale) {
    const { opacity, drop, margin } = this.shadow;
    for (const patch of patches) {
      const [wide, tall] = this.cutouts[patch.source].extent;
      const place = (moved) => context.setTransform(new DOMMatrix().scale(scale).multiply(placement(moved)));
      const shadow = this.picture(`shadow-${patch.source}`);
      if (shadow) {
        place({ ...patch, x: patch.x + drop[0] * patch.size, y: patch.y + drop[1] * patch.size });
        context.globalAlpha = opacity;
        context.drawImage(shadow, -wide - margin, -tall - margin, 2 * (wide + margin), 2 * (tall + margin));
        context.globalAlpha = 1;
      }
      const sprite = this.#sprite(patch, scale);
      place(patch);
      if (sprite) context.drawImage(sprite, -wide, -tall, 2 * wide, 2 * tall);
    }
    context.resetTransform();
  }

  /** The patch's cut-out, tinted, at about the size that it is drawn. */
  #sprite(patch, scale) {
    const picture = this.picture(`cutout-${patch.source}`);
    if (!picture) return null;
    const side = 2 ** (Math.ceil(2 * Math.log2(2 * patch.size * scale)) / 2);
    const shrink = Math.min(1, side / Math.max(picture.width, picture.height));
    const key = [patch.source, shrink, patch.red, patch.green, patch.blue, patch.hue, patch.saturation].join();
    if (!this.#sprites.has(key)) {
      if (this.#spritePixels > SPRITE_PIXELS) {
        this.#sprites.clear();
        this.#spritePixels = 0;
      }
      const sprite = canvas(picture.width * shrink, picture.height * shrink);
      const context = sprite.getContext("2d", { willReadFrequently: true });
      context.imageSmoothingQuality = "high";
      context.drawImage(picture, 0, 0, sprite.width, sprite.height);
      context.putImageData(this.#tinted(context.getImageData(0, 0, sprite.width, sprite.height), patch), 0, 0);
      this.#sprites.set(key, sprite);
      this.#spritePixels += sprite.width * sprite.height;
    }
    return this.#sprites.get(key);
  }

  /** Mirrors `colour_matrix` in core/render/patches.py. */
  #tinted(image, { red, green, blue, hue, saturation }) {
    const { luma, quarterTurn } = this.colour;
    const [sign, offset] = this.invert ? [-1, 255] : [1, 0];
    const m = [red, green, blue].flatMap((tint, row) =>
      luma.map((grey, column) => {
        const chroma = Math.cos(hue) * ((row === column) - grey) + Math.sin(hue) * quarterTurn[row][column];
        return sign * tint * (grey + saturation * chroma);
      }),
    );
    const { data } = image;
    for (let i = 0; i < data.length; i += 4) {
      const r = data[i], g = data[i + 1], b = data[i + 2];
      data[i] = offset + m[0] * r + m[1] * g + m[2] * b;
      data[i + 1] = offset + m[3] * r + m[4] * g + m[5] * b;
      data[i + 2] = offset + m[6] * r + m[7] * g + m[8] * b;
    }
    return image;
  }
}
