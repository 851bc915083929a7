// An exported workflow carries its editors' snapshots, so that it is whole on another machine.
// They are left out everywhere else, since the host copies the workflow at every change and into every job.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { around, toast } from "./hooks.js";
import { request } from "./server.js";

let exporting = false;

function snapshotNames({ nodes, definitions }) {
  const all = [nodes, ...(definitions?.subgraphs ?? []).map((subgraph) => subgraph.nodes)].flat();
  const states = all.filter(({ type }) => type === "AtelierCollageEditor").map((node) => node.widgets_values?.[0]);
  return new Set(states.flatMap((text) => text?.match(/[0-9a-f]{32}\.atelier/) ?? []));
}

async function asBase64(blob) {
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(blob));
  return reader.result.split(",")[1];
}

async function pack(workflow) {
  const snapshots = { ...workflow.extra.atelier_snapshots };
  for (const filename of snapshotNames(workflow)) {
    const response = await api.fetchApi(`/view?${new URLSearchParams({ filename, subfolder: "atelier-snapshots", type: "input" })}`);
    if (response.ok) snapshots[filename] = await asBase64(await response.blob());
    else if (!snapshots[filename]) toast("warn", "A collage is not in the export", `Its snapshot ${filename} is missing.`);
  }
  if (Object.keys(snapshots).length) workflow.extra = { ...workflow.extra, atelier_snapshots: snapshots };
}

/** Move the snapshots of a workflow that is being opened to the server. If that fails they stay in it, and are not lost. */
export async function unpack({ extra }) {
  try {
    for (const text of Object.values(extra?.atelier_snapshots ?? {})) await request("snapshots", text);
    delete extra?.atelier_snapshots;
  } catch (error) {
    toast("error", "The workflow's collage can't be opened", error.message);
  }
}

export function packExports() {
  const command = app.extensionManager.command.commands.find(({ id }) => id === "Comfy.ExportWorkflow");
  around(command, "function", (exportWorkflow) => {
    exporting = true;
    return exportWorkflow().finally(() => (exporting = false));
  });
  around(app, "graphToPrompt", async (convert) => {
    const [converted, wanted] = [await convert(), exporting];
    if (wanted) await pack(converted.workflow);
    return converted;
  });
}
