// Asking the server. Every request has the token, and says which project the page shows.
import { data } from "rarefind/shared";

const query = new URLSearchParams(location.search);
const [, listToken] = location.pathname.match(/^\/files\/([^/]+)\//) ?? [];
export const token = query.get("token") ?? listToken;
// A list's own page, when the app has opened it: whose it is, and the screen to go back to.
export const openedByApp =
  location.protocol === "http:" && listToken
    ? { person: query.get("person") ?? "", from: query.get("from") ?? "team" }
    : undefined;
export const NO_ANSWER = "rarefind does not answer. Start it again, and this page carries on.";

export const address = (path, values = {}) =>
  `${path}?${new URLSearchParams({ ...values, token, project: data.project ?? "" })}`;

export function screenAddress(screen, values = {}) {
  const given = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  const rest = given && `?${given}`;
  if (screen === "label") return `/label?token=${token}${given && `#${given}`}`;
  return `${data.is_app ? "" : `/app?token=${token}`}#/${screen}${rest}`;
}

// A refusal is an Error whose cause is the status.
async function call(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
  const body = await response
    .json()
    .catch(() => ({ detail: "rarefind ran into a fault of its own. Your answers are safe." }));
  if (!response.ok)
    throw Object.assign(new Error(body.detail, { cause: response.status }), { remedies: body.remedies });
  return body;
}

// An error as a message: its words, and the remedies that the server gave.
export const saidBy = (error) => ({ text: error.message, remedies: error.remedies ?? [] });

export const get = (path, values = {}) => call(address(`/api/${path}`, values));

export const post = (path, body = {}, values = {}) =>
  call(address(`/api/${path}`, values), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export async function upload(file) {
  const megabytes = data.max_upload_bytes / 1e6;
  if (file.size > data.max_upload_bytes)
    throw new Error(`${file.name} is over ${Math.round(megabytes)} MB. If it is a zip, add only the CSV in it.`);
  return (
    await call(address("/api/uploads", { name: file.name, saved_at_ms: file.lastModified }), {
      method: "POST",
      body: file,
    })
  ).upload;
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
