// The served page: each act is stored at once, and the clips to come follow the server's queue.
import { $, alertWith, browserMemory, counted, data, saveCsv } from "rarefind/shared";
import { COLUMNS, applyAct, cellsOf, inOrderGiven, stamped } from "rarefind/acts";
import { drawCharts } from "rarefind/charts";
import { piece } from "rarefind/events";
import { learnSpecies } from "rarefind/species";

const token = new URLSearchParams(location.search).get("token");
const POLL_MS = 400;
const ADVICE_MS = 5000;
const WAITING_POLL_MS = 50;
const NEVER_ACCEPTED = [404, 413, 422];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}${path.includes("?") ? "&" : "?"}token=${token}`, options);
  if (!response.ok) throw new Error((await response.json()).detail, { cause: response.status });
  return response.json();
}

// `page` gives seenCount(), wanted(), changed() and open(item).
export function liveSource(page) {
  const items = [];
  const known = new Map();
  const outbox = browserMemory("outbox"); // each entry is the acts of one key press, kept until the server has them
  let state = { upcoming: [], changed: {}, finished: false, problem: "", revision: -1, species: [] };
  let draftKey = "";
  let wake = () => {};

  const unsent = () => outbox.entries().filter(([key]) => key !== draftKey).sort(([, a], [, b]) => a[0].given_at_ms - b[0].given_at_ms);
  const signed = (act) => stamped({ ...act, target: data.target, person: data.person });
  const keyOf = (acts) => `${acts[0].given_at_ms} ${acts[0].clip}`;

  function adopt(item) {
    if (!known.has(item.row.clip)) known.set(item.row.clip, item);
    const own = known.get(item.row.clip);
    Object.assign(own.row, item.row, { preview: `${item.row.preview}?token=${token}` });
    return Object.assign(own, { neighbour: item.neighbour && adopt(item.neighbour) });
  }

  function follow() {
    items.length = Math.min(items.length, page.seenCount());
    const waiting = items.filter(({ row }) => !row.label).map(({ row }) => row);
    const isShown = ({ row }) => waiting.some((own) => own.file === row.file && own.start_s < row.end_s && row.start_s < own.end_s);
    for (const item of state.upcoming.map((each) => known.get(each.row.clip))) {
      if (!items.includes(item) && !isShown(item) && !item.row.label) items.push(item);
    }
    page.changed();
  }

  async function send(key, acts) {
    try {
      return await call("acts", { acts });
    } catch (error) {
      if (!NEVER_ACCEPTED.includes(error.cause)) throw error;
      $("saved").textContent = `Not saved: ${error.message}`;
      outbox.remove(key);
      return undefined;
    }
  }

  async function step() {
    let fresh;
    for (const [key, acts] of unsent()) {
      fresh = await send(key, acts);
      outbox.remove(key);
      if (fresh && !unsent().length) $("saved").textContent = "Saved";
    }
    if (!fresh || page.wanted() > 1) fresh = await call(`state?at_least=${page.wanted()}`);
    if (unsent().length) return; // the queue is about to change again
    const hasNews = fresh.revision !== state.revision;
    state = fresh;
    state.upcoming.forEach(adopt);
    for (const [clip, said] of Object.entries(state.changed)) Object.assign(known.get(clip)?.row ?? {}, said);
    learnSpecies(state.species ?? []);
    if ($("saved").textContent === "Saving…") $("saved").textContent = "Saved"; // another tab sent it
    $("save").hidden = true;
    alertWith(state.problem);
    follow();
    if (hasNews) drawCharts(await call("charts"), async (clip) => page.open(adopt(await call(`clips/${clip}`))));
  }

  async function keepInStep() {
    for (;;) {
      try {
        await step();
        const waitMs = state.upcoming.length < page.wanted() && !state.finished ? WAITING_POLL_MS : POLL_MS;
        if (!unsent().length) await Promise.race([pause(waitMs), new Promise((resolve) => (wake = () => resolve(null)))]);
      } catch (error) {
        const count = unsent().length;
        const advice = count ? `Not saved yet: ${counted(count, "change")}, which this browser keeps.` : "Everything is saved.";
        alertWith(`rarefind does not answer (${error.message}). ${advice} Start “rarefind review” again${count ? ", or save the CSV and import it" : ""}.`);
        $("save").hidden = !count;
        follow();
        await pause(1000);
      }
    }
  }

  // The estimate takes a second or more of the computer's time, so it gets a tenth of that time at most.
  async function keepAdvising() {
    for (let advisedAt; ; await pause(POLL_MS)) {
      if (advisedAt === state.revision || state.revision < 0) continue;
      const [revision, startMs] = [state.revision, performance.now()];
      const advice = await call("advice").catch(() => undefined); // keepInStep says what is wrong
      if (advice) {
        advisedAt = revision;
        Object.assign($("advice"), { textContent: advice.text.replaceAll("`", ""), className: advice.advice === "stop" ? "stop" : "", hidden: false });
      }
      await pause(Math.max(ADVICE_MS, 9 * (performance.now() - startMs)));
    }
  }

  function save() {
    const rows = new Map();
    for (const act of inOrderGiven(outbox.entries().flatMap(([, acts]) => acts))) {
      const about = { clip: act.clip, target: act.target, person: act.person, final_say: act.part === "final_say" ? "yes" : "" };
      const key = JSON.stringify(about);
      rows.set(key, { ...about, ...rows.get(key), ...cellsOf([act]) });
    }
    if (rows.size) saveCsv("review-labels.csv", COLUMNS, [...rows.values()]);
  }

  function record(acts) {
    const sent = acts.map(signed);
    outbox.set(keyOf(sent), sent);
    outbox.remove(draftKey);
    draftKey = "";
    for (const act of acts) if (known.has(act.clip)) applyAct(known.get(act.clip).row, act);
    items.length = Math.min(items.length, page.seenCount()); // an answer may change what comes next
    $("saved").textContent = "Saving…";
    wake();
  }

  $("who").textContent = data.person;
  $("who").disabled = $("name-row").hidden = $("save").hidden = $("progress").hidden = true;
  $("charts").hidden = false;
  keepInStep();
  keepAdvising();
  return {
    items,
    record,
    save,
    finished: () => (state.finished ? "There is nothing left to label." : "Getting the next clips ready…"),
    likelyNext: () => state.upcoming.slice(0, 4).map((item) => known.get(item.row.clip)),
    // A note that is still being typed. If the page is reloaded, it is sent as it stands.
    draft(act) {
      const sent = [signed(act)];
      outbox.set(keyOf(sent), sent);
      outbox.remove(draftKey);
      draftKey = keyOf(sent);
    },
    cut(item, edge) {
      const pieces = [piece(item, 0, edge), piece(item, edge, item.edges_ms.length - 1)];
      for (const each of pieces) known.set(each.row.clip, each);
      items.splice(items.indexOf(item), 1, ...pieces);
      return pieces;
    },
    join(item, pieces) {
      items.splice(items.indexOf(pieces[0]), 2, item);
    },
  };
}
