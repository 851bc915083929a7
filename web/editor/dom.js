/** An element with properties and children. Strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function canvas(width, height) {
  return element("canvas", { width: Math.max(1, Math.round(width)), height: Math.max(1, Math.round(height)) });
}
