// Where patches lie. `placement` mirrors `affine` in core/render/patches.py.

/** What the editor lets each number be. All lie within what the server accepts. */
export const RANGES = {
  x: [0, 1], y: [0, 1], angle: [-Math.PI, Math.PI], size: [0.005, 1], squeeze: [-1.2, 1.2], shear: [-1.5, 1.5],
  red: [0, 2], green: [0, 2], blue: [0, 2], hue: [-Math.PI, Math.PI], saturation: [0, 2],
};

/** A patch's centre stays on the artwork, whatever its shape, so that the patch can always be picked again. */
export const rangeOf = (name, [width, height]) => ({ x: [0, width], y: [0, height] })[name] ?? RANGES[name];

export function limited(name, value, extent) {
  if (name === "angle") return Math.atan2(Math.sin(value), Math.cos(value));
  const [low, high] = rangeOf(name, extent);
  return Math.min(Math.max(value, low), high);
}

/** From a cut-out's own coordinates, with its long side -1 to 1, to the artwork's. */
export function placement({ x, y, angle, size, squeeze, shear }) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [wide, tall] = [size * Math.exp(squeeze), size * Math.exp(-squeeze)];
  return new DOMMatrix([cos * wide, sin * wide, (cos * shear - sin) * tall, (sin * shear + cos) * tall, x, y]);
}

export const lowestFirst = (patches) => patches.filter(({ deleted }) => !deleted).sort((a, b) => a.order - b.order);

const bearing = (from, to) => Math.atan2(to.y - from.y, to.x - from.x);
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const along = ({ angle }, a, b) => (b.x - a.x) * Math.cos(angle) + (b.y - a.y) * Math.sin(angle);

/** What dragging from one point to another does to a patch, by what was grabbed. */
export const DRAGS = {
  move: (patch, from, to) => ({ x: patch.x + to.x - from.x, y: patch.y + to.y - from.y }),
  rotate: (patch, from, to) => ({ angle: patch.angle + bearing(patch, to) - bearing(patch, from) }),
  scale: (patch, from, to) => ({ size: (patch.size * distance(patch, to)) / distance(patch, from) }),
  squeeze: (patch, from, to) => ({ squeeze: patch.squeeze + Math.log(distance(patch, to) / distance(patch, from)) }),
  shear: (patch, from, to, [, tall]) => ({
    shear: patch.shear + along(patch, from, to) / (tall * patch.size * Math.exp(-patch.squeeze)),
  }),
};

/** A patch's frame and handles. The frame is at least `least` across, so a small patch can still be grabbed. */
export function frame(patch, [wide, tall], least) {
  const [w, h] = [Math.max(wide, least / patch.size), Math.max(tall, least / patch.size)];
  const at = (x, y) => placement(patch).transformPoint({ x, y });
  const corners = [at(-w, -h), at(w, -h), at(w, h), at(-w, h)];
  const handles = [
    ...corners.map((point) => ({ kind: "scale", point })),
    { kind: "rotate", point: at(0, -h - least / patch.size), stalk: at(0, -h) },
    { kind: "squeeze", point: at(w, 0) },
    { kind: "shear", point: at(0, h) },
  ];
  return { corners, handles };
}
