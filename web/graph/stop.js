// The "Stop and keep" button. nodes/stopping.py is the server's side.
import { request } from "./server.js";
import { jobsOfActiveWorkflow } from "./workflows.js";

export function addStopButton(node) {
  const stop = async () => request(`stop/${node.id}`, JSON.stringify({ jobs: await jobsOfActiveWorkflow() }));
  const button = node.addWidget("button", "Stop and keep", null, stop, { serialize: false });
  button.serialize = false;
  button.tooltip = "End this node's run now, and go on with the work so far.";
}
