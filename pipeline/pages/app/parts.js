// What the screens are made of.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { screenAddress, token } from "rarefind/server";
import { html, useApp } from "rarefind/app/state";
import { Words, number } from "rarefind/app/words";

export const Link = ({ to, values = {}, children, ...rest }) =>
  html`<a href=${screenAddress(to, values)} ...${rest}>${children}</a>`;
export const Fault = ({ text }) => text && html`<p class="fault" role="alert"><${Words} text=${text} /></p>`;
export const Busy = () => html`<p class="busy" role="status" aria-busy="true">Loading…</p>`;
export const Notices = ({ lines }) =>
  lines?.length > 0 && html`<ul class="notices">${lines.map((text) => html`<li><${Words} text=${text} /></li>`)}</ul>`;
export const Figure = ({ value, children }) =>
  html`<div class="figure"><strong>${typeof value === "number" ? number(value) : value}</strong>${children}</div>`;
export const Card = ({ title, hint = "", children }) =>
  html`<section class="card"><h2>${title}</h2>${hint && html`<p class="quiet">${hint}</p>`}${children}</section>`;
export const Empty = ({ title, children }) => html`<section class="empty"><h2>${title}</h2>${children}</section>`;
export const Heading = ({ title, children }) => html`<div class="heading"><h1>${title}</h1>${children}</div>`;
export const fileAddress = (name) => `/files/${token}/${name.split("/").map(encodeURIComponent).join("/")}`;

// A list's page saves straight into the project, and comes back to the screen that opened it.
export function PageLink({ page, from, children, ...rest }) {
  const query = new URLSearchParams({ person: useApp().person, from });
  return html`<a href=${`${fileAddress(page)}?${query}`} ...${rest}>${children}</a>`;
}

// The busy and the error state of whatever `useData` loads.
export function Loaded({ data, children }) {
  if (data.value !== undefined) return html`<${Fault} text=${data.error} />${children(data.value)}`;
  if (!data.error) return html`<${Busy} />`;
  return html`<${Empty} title="This cannot be shown"><${Fault} text=${data.error} /><button onClick=${data.load}>Try again</button><//>`;
}

export function NoFootage({ what }) {
  const isScanning = useApp().scan.is_running;
  return html`<${Empty} title=${`No ${what} yet`}>
    <p class="quiet">${isScanning ? "The scan has begun. This screen fills by itself." : "Choose your footage and scan it first."}</p>
    <${Link} class="button primary" to=${isScanning ? "scan" : "start"}>${isScanning ? "See the scan" : "Go to Start"}<//>
  <//>`;
}

// Runs `work` once at a time. What it returns is said, if it is something done.
export function useWork(onError = undefined) {
  const { changed, say } = useApp();
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState("");
  async function run(work) {
    if (isBusy) return;
    setBusy(true);
    setError("");
    try {
      const done = await work();
      await changed();
      say(done?.text ? done : null);
    } catch (fault) {
      (onError ?? setError)(fault.message);
    }
    setBusy(false);
  }
  return { run, isBusy, error };
}

export function Act({ work, children, ...rest }) {
  const { say } = useApp();
  const { run, isBusy } = useWork((error) => say({ error }));
  return html`<button type="button" aria-busy=${isBusy} onClick=${() => run(work)} ...${rest}>${children}</button>`;
}

// These listen before any screen does, and so while the form that is being left is still there.
const leaving = new Set();
addEventListener("hashchange", () => leaving.forEach((form) => form.isEdited() && form.save()));
addEventListener("beforeunload", (event) => leaving.forEach((form) => form.isEdited() && event.preventDefault()));

// What was typed is saved on the way to another screen. Before the page itself is left, the browser asks.
function useSavingOnLeaving(form, work, isWanted) {
  const { say } = useApp();
  const { run } = useWork((error) => say({ error: `What you had typed was not saved. ${error}` }));
  const own = useRef({ sent: "" }).current;
  const typed = () => JSON.stringify([...new FormData(form.current)]);
  own.send = async (button = null) => {
    const earlier = own.sent;
    own.sent = typed();
    try {
      return await work(Object.fromEntries(new FormData(form.current, button)));
    } catch (fault) {
      own.sent = earlier;
      throw fault;
    }
  };
  useLayoutEffect(() => {
    if (!isWanted) return;
    own.sent = typed();
    const open = { isEdited: () => typed() !== own.sent, save: () => run(own.send) };
    leaving.add(open);
    return () => void leaving.delete(open);
  }, []);
  return own.send;
}

// `work` gets the fields by name, with the button that was pressed. `questions` show once it has been refused.
export function Form({ work, submit, buttons = null, questions = null, savesOnLeaving = false, children }) {
  const { run, isBusy, error } = useWork();
  const [form, wasRefused] = [useRef(), useRef(false)];
  wasRefused.current ||= Boolean(error);
  const send = useSavingOnLeaving(form, work, savesOnLeaving);
  function onSubmit(event) {
    event.preventDefault();
    run(() => send(event.submitter));
  }
  return html`<form ref=${form} onSubmit=${onSubmit}>
    ${children}<${Fault} text=${error} />${wasRefused.current && questions}
    <div class="row wrapping"><button class="primary" aria-busy=${isBusy}>${submit}</button>${buttons}</div>
  </form>`;
}

// `choices` is a list, or an object from each value to its words.
export function Field({ label, hint = "", value = "", choices = undefined, rows = 0, ...rest }) {
  const options = Array.isArray(choices) ? choices.map((choice) => [choice, choice]) : Object.entries(choices ?? {});
  let input = html`<input defaultValue=${value} autocomplete="off" ...${rest} />`;
  if (rows) input = html`<textarea rows=${rows} defaultValue=${value} ...${rest} />`;
  if (choices)
    input = html`<select ...${rest}>${options.map(([own, words]) => html`<option value=${own} selected=${own === value}>${words}</option>`)}</select>`;
  return html`<label class="field"><span>${label}</span>${input}${hint && html`<small>${hint}</small>`}</label>`;
}

export const Tick = ({ label, value = false, ...rest }) =>
  html`<label class="tick"><input type="checkbox" defaultChecked=${value} ...${rest} />${label}</label>`;

export function Drop({ onFiles, children, ...rest }) {
  const [isOver, setOver] = useState(false);
  const take = (files) => files.length && onFiles([...files]);
  const onDrop = (event) => (event.preventDefault(), setOver(false), take(event.dataTransfer.files));
  return html`<label class=${`drop ${isOver ? "over" : ""}`} onDrop=${onDrop} onDragEnter=${() => setOver(true)} onDragLeave=${() => setOver(false)}>
    <input type="file" onChange=${({ target }) => (take(target.files), (target.value = ""))} ...${rest} />${children}
  </label>`;
}

export function Picture({ src }) {
  const [failed, setFailed] = useState("");
  if (failed === src) return html`<span class="picture quiet">No picture</span>`;
  return html`<img class="picture" src=${src} key=${src} alt="" loading="lazy" draggable=${false} onError=${() => setFailed(src)} />`;
}

export function Pages({ screen, values, total, size }) {
  const offset = Number(values.offset ?? 0);
  const to = (first, words) =>
    html`<${Link} class="button" to=${screen} values=${{ ...values, offset: first }}>${words}<//>`;
  return (
    (total > size || offset > 0) &&
    html`<nav class="row pages" aria-label="Pages">
    ${offset > 0 && to(Math.max(0, offset - size), "← Earlier")}
    <span class="quiet">${number(Math.min(total, offset + 1))} to ${number(Math.min(total, offset + size))} of ${number(total)}</span>
    ${offset + size < total && to(offset + size, "More →")}
  </nav>`
  );
}

export function Dialog({ title, onClose, children }) {
  const dialog = useRef();
  useEffect(() => dialog.current.showModal(), []);
  return html`<dialog ref=${dialog} onClose=${onClose} aria-label=${title}><h2>${title}</h2>${children}</dialog>`;
}

// Single keys, while nothing is being typed.
export function useKeys(actions) {
  const latest = useRef();
  latest.current = actions;
  useEffect(() => {
    function onKey(event) {
      const isTaken = event.target.closest(
        event.key === " " ? "input, textarea, select, button, summary" : "input, textarea, select",
      );
      if (
        isTaken ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        document.querySelector("dialog[open]") ||
        !latest.current[event.key]
      )
        return;
      event.preventDefault();
      latest.current[event.key]();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
