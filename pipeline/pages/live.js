// The served page: each answer is stored at once, and the clips to come follow the server's queue.
import { $, alertWith } from "rarefind/shared";
import { drawCharts } from "rarefind/charts";

const token = new URLSearchParams(location.search).get("token");
const POLL_MS = 400;
const WAITING_POLL_MS = 50;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}${path.includes("?") ? "&" : "?"}token=${token}`, options);
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.json();
}

// `page` gives seenCount(), wanted(), changed() and open(item).
export function liveSource(page) {
  const items = [];
  const known = new Map();
  const unsaved = [];
  let state = { upcoming: [], finished: false, problem: "", revision: -1 };
  let wake = () => {};

  function adopt(item) {
    if (!known.has(item.row.clip)) {
      item.row.preview += `?token=${token}`;
      known.set(item.row.clip, item);
    }
    return Object.assign(known.get(item.row.clip), { neighbour: item.neighbour && adopt(item.neighbour) });
  }

  function follow() {
    items.length = Math.min(items.length, page.seenCount());
    items.push(...state.upcoming.map(adopt).filter((item) => !items.includes(item)));
    page.changed();
  }

  async function step() {
    let fresh;
    while (unsaved.length) {
      fresh = (await call(unsaved[0].path, unsaved[0].body)).state;
      unsaved.shift();
      if (!unsaved.length) $("saved").textContent = "Saved";
    }
    if (!fresh || page.wanted() > 1) fresh = await call(`state?at_least=${page.wanted()}`);
    if (unsaved.length) return; // the queue is about to change again
    const hasNews = fresh.revision !== state.revision;
    state = fresh;
    alertWith(state.problem);
    follow();
    if (hasNews) drawCharts(await call("charts"), async (clip) => page.open(adopt(await call(`clips/${clip}`))));
  }

  async function keepInStep() {
    for (;;) {
      try {
        await step();
        if (!unsaved.length) await Promise.race([pause(state.upcoming.length < page.wanted() ? WAITING_POLL_MS : POLL_MS), new Promise((resolve) => (wake = () => resolve(null)))]);
      } catch (error) {
        alertWith(`rarefind does not answer (${error.message}). ${unsaved.length} answers are not saved yet.`);
        await pause(1000);
      }
    }
  }

  function send(path, body) {
    unsaved.push({ path, body });
    items.length = Math.min(items.length, page.seenCount()); // the answer may change what comes next
    $("saved").textContent = "Saving…";
    wake();
  }

  addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());
  $("who").hidden = $("save").hidden = $("progress").hidden = true;
  $("charts").hidden = false;
  keepInStep();
  return {
    items,
    finished: () => (state.finished ? "There is nothing left to label." : "Getting the next clips ready…"),
    likelyNext: () => state.upcoming.slice(0, 4).map(adopt),
    record(changed) {
      const said = ({ clip, label, note, person_in_picture }) => ({ clip, label, note, person_in_picture });
      send("labels", { labels: changed.map(({ row }) => said(row)) });
    },
    recordBox: (item, seconds, box) => send("box", { clip: item.row.clip, seconds, box }),
    save() {},
  };
}
