// Atelier's additions to the graph editor.
import { app } from "../../scripts/app.js";
import { element } from "./editor/dom.js";
import { foldAdvanced } from "./graph/advanced.js";
import { acceptArtworks, acceptPatches, acceptPhotographs } from "./graph/drops.js";
import { editorWidget, watchEditors } from "./graph/editors.js";
import { keepListing, watchListings } from "./graph/listings.js";
import { hideUndrawableFiles, showSavedFiles, showText } from "./graph/results.js";
import { requestJson } from "./graph/server.js";
import { packExports, unpack } from "./graph/sharing.js";
import { addStopButton } from "./graph/stop.js";
import { watchWorkflows } from "./graph/workflows.js";

const ADDITIONS = {
  AtelierDirdist: showText,
  AtelierSaveArtwork: showSavedFiles,
  AtelierLoadArtwork: acceptArtworks,
  AtelierLoadArtist: (node) => keepListing(node, "name"),
  AtelierTrainArtist: acceptPhotographs,
  AtelierPatchLibrary: acceptPatches,
  AtelierCollageEditor: (node) => node.setSize([620, 680]),
};

let stoppable = [];

app.registerExtension({
  name: "Atelier",
  async init() {
    document.head.append(element("link", { rel: "stylesheet", href: new URL("atelier.css", import.meta.url) }));
    watchWorkflows();
    watchEditors();
    watchListings();
    hideUndrawableFiles();
    stoppable = await requestJson("stoppable");
  },
  setup: packExports,
  beforeConfigureGraph: unpack,
  getCustomWidgets: () => ({ ATELIER_EDITS: editorWidget }),
  nodeCreated(node) {
    if (!node.comfyClass?.startsWith("Atelier")) return;
    foldAdvanced(node);
    if (stoppable.includes(node.comfyClass)) addStopButton(node);
    ADDITIONS[node.comfyClass]?.(node);
  },
});
