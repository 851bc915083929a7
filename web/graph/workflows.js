// Which open workflow a job belongs to, and what each workflow remembers about its nodes.
// The host gives a job's outputs to any node on screen with the right id, and rebuilds every node on an undo or a
// change of workflow. So outputs are filed here under the workflow that queued them, and nodes read them from here.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { LiveNodes, also, around } from "./hooks.js";

const STORED_JOBS = "Atelier.jobs";
const MOST_JOBS = 200;

const memories = new WeakMap(); // a workflow's change tracker lasts for as long as its tab is open
const followers = new LiveNodes();
const notes = new Map();
const jobs = new Map(JSON.parse(sessionStorage.getItem(STORED_JOBS))); // stored, since a job outlives a reload
const owners = new Map(); // by job; unlike a path, this survives saving under another name
let queueing = Promise.resolve();
let loading = 0;

const store = () => app.extensionManager.workflow;
const ownerOf = (job) => owners.get(job) ?? store().getWorkflowByPath(jobs.get(job)?.path);

/** A job knows a node in a subgraph by a path such as 7:3. */
export const ownId = (executionId) => String(executionId).split(":").at(-1);

function memoryOf(workflow, id) {
  if (!memories.has(workflow.changeTracker)) memories.set(workflow.changeTracker, {});
  return (memories.get(workflow.changeTracker)[id] ??= {});
}

/** Call `show(memory)` whenever the node's memory may have changed. `memory.output` is the node's last output. */
export function follow(node, show) {
  followers.keep(node, show);
  also(node, "onAdded", () => queueMicrotask(refresh));
}

function refresh() {
  const workflow = store().activeWorkflow;
  if (loading || !workflow?.changeTracker) return; // while loading, the graph is not yet the active workflow's
  for (const [node, show] of followers.all) show(memoryOf(workflow, node.id));
}

/** Have `note(prompt)` called as a job is queued, and `heard(noted, id, output, memoryOf, job)` for its outputs. */
export function watchJobs(name, note, heard) {
  notes.set(name, { note, heard });
}

export async function jobsOfActiveWorkflow() {
  await queueing;
  return [...jobs.keys()].filter((job) => ownerOf(job) === store().activeWorkflow);
}

export function recordChange() {
  store().activeWorkflow?.changeTracker.captureCanvasState();
}

async function queue(send, _, { output: prompt }) {
  const workflow = store().activeWorkflow;
  const noted = Object.fromEntries([...notes].map(([name, { note }]) => [name, note(prompt)]));
  const sent = send();
  const filed = sent.then(({ prompt_id: job }) => {
    owners.set(job, workflow);
    jobs.set(job, { path: workflow.path, noted });
    sessionStorage.setItem(STORED_JOBS, JSON.stringify([...jobs].slice(-MOST_JOBS)));
  });
  queueing = Promise.allSettled([queueing, filed]);
  return sent;
}

async function file({ detail: { prompt_id: job, node, display_node: shownOn, output } }) {
  await queueing; // a cached output can arrive before the answer that names its job
  const workflow = ownerOf(job);
  if (!output || !workflow?.changeTracker) return;
  const id = shownOn ?? node;
  const memory = (executionId) => memoryOf(workflow, ownId(executionId));
  memory(id).output = output;
  notes.forEach(({ heard }, name) => heard(jobs.get(job).noted[name], id, output, memory, job));
  refresh();
}

async function replaceGraph(load) {
  loading++;
  try {
    return await load();
  } finally {
    loading--;
    refresh();
  }
}

/** The host doesn't wait for the workflow of a file in the API's format to become the active one. */
function untilOpened(load) {
  return new Promise((opened) => {
    const stop = store().$onAction(({ name, after }) => name === "openWorkflow" && after(() => opened(stop())));
    load();
  });
}

export function watchWorkflows() {
  around(api, "queuePrompt", queue);
  api.addEventListener("executed", file);
  around(app, "loadGraphData", replaceGraph);
  around(app, "loadApiJson", (load) => replaceGraph(() => untilOpened(load)));
}
