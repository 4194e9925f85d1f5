// One visit: play it, fill in its details, move its ends, split, merge or strike it out.
import { useRef, useState } from "preact/hooks";
import { placeText } from "rarefind/shared";
import { address, post } from "rarefind/server";
import { go, goInstead, html, useData } from "rarefind/app/state";
import { Card, Field, Form, Heading, Link, Loaded, Tick, useKeys } from "rarefind/app/parts";
import { OPTIONS, clock, duration } from "rarefind/app/words";

const isSpecies = (field) => field.toLowerCase() === "species";

function Detail({ field, kind, value = "" }) {
  const label = field[0].toUpperCase() + field.slice(1).replaceAll("_", " ");
  if (Array.isArray(kind))
    return html`<${Field} label=${label} name=${`field ${field}`} value=${value} choices=${[...new Set(["", ...kind, value])]} />`;
  return html`<${Field} label=${label} name=${`field ${field}`} value=${value} maxlength="200" inputmode=${kind === "count" ? "numeric" : "text"}
    list=${isSpecies(field) ? "known-species" : undefined} />`;
}

function Opened({ one, values }) {
  const { visit } = one;
  const [video, ends] = [useRef(), useRef()];
  const [seconds, setSeconds] = useState(visit.start_s);
  const [playing, setPlaying] = useState("loading");
  // A video's events can come after its screen has been left, so they bring their own player.
  const shownS = (player = video.current) => (one.origin_s + player.currentTime / one.pace).toFixed(2);
  const seek = (time, player = video.current) => (player.currentTime = Math.max(0, time));
  const step = (frames) => (video.current.pause(), seek(video.current.currentTime + frames * one.frame_s));
  const toggle = () => (video.current.paused ? video.current.play() : video.current.pause());
  const mark = (name) => (ends.current.querySelector(`[name=${name}]`).value = shownS());
  const open = (name) => name && go("visit", { ...values, name });
  useKeys({
    " ": toggle,
    ",": () => step(-1),
    ".": () => step(1),
    i: () => mark("start"),
    o: () => mark("end"),
    ArrowLeft: () => open(one.previous),
    ArrowRight: () => open(one.next),
  });

  async function save(form) {
    const row = Object.fromEntries(Object.keys(one.fields).map((field) => [field, form[`field ${field}`]]));
    if (form.start !== String(visit.start_s)) row.new_start_s = form.start;
    if (form.end !== String(one.end_s)) row.new_end_s = form.end;
    const rows = {
      split: [{ ...row, split_at_s: shownS() }],
      merge: [{ ...row, merge_with: one.joins }],
      strike: [{ not_a_visit: "yes" }],
      another: [row, Object.fromEntries(Object.keys(one.fields).map((field) => [field, ""]))],
    }[form.action] ?? [row];
    const done = await post("visits/edit", { name: visit.name, rows, as_typed: Boolean(form.as_typed) });
    const after = { merge: one.joins, strike: one.next, next: one.next }[form.action];
    if (after !== undefined) goInstead(after ? "visit" : "visits", { ...values, name: after });
    return done;
  }

  const action = (value, words) => html`<button name="action" value=${value}>${words}</button>`;
  const buttons = html`${one.next && action("next", "Save and next")}<hr />${action("split", "Split at this frame")}${action("another", "Add another animal")}
    ${one.joins && action("merge", "Merge with the one before")}${action("strike", "Not a visit")}`;
  return html`<div class="columns wide-first">
    <div class="stack">
      <div class="player">
        <video ref=${video} src=${address("/api/visits/video", { name: visit.name, span: `${visit.start_s} ${one.end_s}` })} muted autoplay loop controls
          onLoadedMetadata=${({ target }) => (setPlaying("ready"), seek((visit.start_s - one.origin_s) * one.pace, target))} onError=${() => setPlaying("failed")}
          onTimeUpdate=${({ target }) => setSeconds(Number(shownS(target)))} />
        ${playing === "loading" && html`<p class="busy">Cutting the video…</p>`}
        ${playing === "failed" && html`<p class="fault" role="alert">This video cannot be played. Is the footage's drive plugged in?</p>`}
      </div>
      <div class="row wrapping">
        <button onClick=${toggle}><kbd>Space</kbd> pause</button>
        <button onClick=${() => step(-1)}><kbd>,</kbd> frame back</button><button onClick=${() => step(1)}><kbd>.</kbd> frame on</button>
        <span class="spacer"></span>
        <span id="seconds">${seconds.toFixed(2)} s in the file</span>
        <span class="chip">${seconds < visit.start_s - 0.05 ? "before" : seconds > one.end_s ? "after" : "in the visit"}</span>
      </div>
    </div>
    <${Card} title="Details">
      <${Form} key=${JSON.stringify([one.details, visit.start_s, one.end_s])} submit="Save" savesOnLeaving work=${save} buttons=${buttons}
        questions=${html`<${Tick} label=${OPTIONS["--as-typed"]} name="as_typed" />`}>
        <div class="fields">${Object.entries(one.fields).map(([field, kind]) => html`<${Detail} field=${field} kind=${kind} value=${one.details[field]} />`)}</div>
        <datalist id="known-species">${one.species.map((name) => html`<option value=${name} />`)}</datalist>
        <div class="fields" ref=${ends}>
          <${Field} label="Start, s in the file" name="start" value=${visit.start_s} required /><${Field} label="End, s in the file" name="end" value=${one.end_s} required />
          <button type="button" onClick=${() => mark("start")}><kbd>I</kbd> starts here</button><button type="button" onClick=${() => mark("end")}><kbd>O</kbd> ends here</button>
        </div>
      <//>
    <//>
  </div>`;
}

export function Visit({ values }) {
  const data = useData("visits/one", { ...values, name: values.name ?? "" });
  const { visit, previous, next } = data.value ?? {};
  const beside = (name, words) =>
    name && html`<${Link} class="button" to="visit" values=${{ ...values, name }}>${words}<//>`;
  return html`<${Heading} title=${visit?.species || "Visit"}>
      <span class="quiet spacer clipped">${visit && [placeText(visit), clock(visit.clock), duration(visit.duration_s), visit.has_person && "person flagged"].filter(Boolean).join(" · ")}</span>
      <${Link} to="visits" values=${{ ...values, name: "" }}>All visits<//>${beside(previous, "← Previous")}${beside(next, "Next →")}
    <//>
    <${Loaded} data=${data}>${(one) => html`<${Opened} one=${one} values=${values} />`}<//>`;
}
