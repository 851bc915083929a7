// Files dropped on a node. The server reads each one before it keeps it, so a bad file never fails a later run.
import { toast } from "./hooks.js";
import { keepListing, refreshListings } from "./listings.js";
import { requestJson } from "./server.js";
import { recordChange } from "./workflows.js";

const REASONS_SHOWN = 5;

/** The file of an entry, or all the visible files in and under a folder. */
async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((...settle) => entry.file(...settle))];
  const [reader, files] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const child of some) if (!child.name.startsWith(".")) files.push(...(await filesIn(child)));
  }
  return files;
}

async function droppedFiles({ items }) {
  const reading = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile()));
  return (await Promise.all(reading)).flat();
}

/** `routeFor(value)` gives the route for one drop. It answers each file with the widget's new value. */
function acceptFiles(node, widgetName, routeFor) {
  const widget = node.widgets.find(({ name }) => name === widgetName);
  keepListing(node, widgetName);
  node.onDragOver = (event) => event.dataTransfer.types.includes("Files");
  node.onDragDrop = async (event) => {
    if (!node.onDragOver(event)) return false;
    const [files, route, refusals] = [await droppedFiles(event.dataTransfer), routeFor(widget.value), []];
    for (const file of files) {
      try {
        widget.value = await requestJson(`${route}/${encodeURIComponent(file.name)}`, file);
      } catch (error) {
        refusals.push(error.message);
      }
    }
    if (!files.length) toast("warn", "Nothing was added", "The folder is empty.");
    if (refusals.length) toast("warn", `Left out ${refusals.length} of ${files.length}`, refusals.slice(0, REASONS_SHOWN).join("\n"));
    await refreshListings();
    node.setDirtyCanvas(true);
    recordChange();
    return true;
  };
}

export const acceptArtworks = (node) => acceptFiles(node, "file", () => "artworks");

/** Pictures join a folder that earlier drops made, and never one of the artist's own. */
function acceptPictures(node, kind) {
  const newFolder = () => new Date().toISOString().replace(/[:.]/g, "-");
  acceptFiles(node, "folder", (current) => `${kind}/${encodeURIComponent(current.startsWith(`atelier-${kind}/`) ? current.split("/")[1] : newFolder())}`);
}

export const acceptPatches = (node) => acceptPictures(node, "patches");
export const acceptPhotographs = (node) => acceptPictures(node, "photographs");
