// Requests to nodes/routes.py.
import { api } from "../../../scripts/api.js";

export const url = (path) => api.apiURL(`/atelier/${path}`);

/** The response, or an error with the server's own sentence. A `body` makes it a POST. */
export async function request(path, body) {
  const options = body === undefined ? {} : { method: "POST", body };
  const response = await api.fetchApi(`/atelier/${path}`, options).catch(() => {
    throw new Error("ComfyUI can't be reached.");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => null))?.error ?? response.statusText);
}

export const requestJson = async (path, body) => (await request(path, body)).json();
