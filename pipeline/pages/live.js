// The served page: each act is stored at once, and the clips to come follow the server's queue.
import { $, alertWith, browserMemory, counted, data, element } from "rarefind/shared";
import { COLUMNS, applyAct, cellsOf, inOrderGiven, stamped } from "rarefind/acts";
import { drawCharts } from "rarefind/charts";
import { overlaps, partCount, piece } from "rarefind/events";
import { saveCsv } from "rarefind/saving";
import { address, get, pause, post, screenAddress } from "rarefind/server";
import { showSpecies } from "rarefind/species";

const POLL_MS = 400;
const CHARTS_MS = 2000;
const WAITING_POLL_MS = 20; // the server itself waits, until it has something new
const MOST_SKIPPED = 2000;
const NEVER_ACCEPTED = [404, 413, 422];
const CODECS = { h264: "avc1.640028", hevc: "hvc1.1.6.L123.90" };
const plays = Object.keys(CODECS)
  .filter((name) => element("video").canPlayType(`video/mp4; codecs="${CODECS[name]}"`))
  .join();

// With no server to ask, a name is kept as it was typed, like any answer, if the person insists.
const unlessAway = (text, isInsisted) => (error) =>
  isInsisted && !error.cause ? { species: text } : Promise.reject(error);

// `page` gives position(), seenCount(), wanted(), changed(), forget(item) and open(item).
export function liveSource(page) {
  const items = [];
  const known = new Map();
  const outbox = browserMemory("outbox"); // each entry is the acts of one key press, kept until the server has them
  let state = {
    upcoming: [],
    changed: {},
    finished: false,
    is_settled: true,
    problem: "",
    revision: -1,
    species: null,
    withdrawn: [],
    is_waiting_for_footage: false,
  };
  let skippedSent = "";
  let toOpen = new URLSearchParams(location.hash.slice(1)).get("clip");
  let draftKey = "";
  let nextAfter = {}; // by the answer to the first of `state.upcoming`
  let foreseenClip = "";
  let wake = () => {};
  const woken = () => new Promise((resolve) => (wake = () => resolve(null)));

  const unsent = () =>
    outbox
      .entries()
      .filter(([key]) => key !== draftKey)
      .sort(([, a], [, b]) => a[0].given_at_ms - b[0].given_at_ms);
  const signed = (act) => stamped({ ...act, target: data.target, person: data.person });
  const keyOf = (acts) => `${acts[0].given_at_ms} ${acts[0].clip}`;

  function withAddresses(item) {
    for (const photo of item.photos ?? [])
      Object.assign(photo, { src: address(`/${photo.src}`), thumbnail: address(`/${photo.thumbnail}`) });
    const video = (values) => address(`/${item.row.preview}`, { cut: item.cut, ...values });
    const encoded_video = item.lead_s === null ? undefined : video({ plays: "none" });
    return { ...item, video: video({ plays, lead_s: item.lead_s ?? 0 }), encoded_video };
  }

  function adopt(item) {
    const earlier = known.get(item.row.clip);
    const isOutdated = earlier?.cut !== item.cut && !items.slice(0, page.seenCount()).includes(earlier);
    if (isOutdated) known.set(item.row.clip, withAddresses(item));
    const own = known.get(item.row.clip);
    Object.assign(own.row, item.row);
    return own;
  }

  function follow() {
    items.length = Math.min(items.length, page.seenCount());
    const waiting = items.filter(({ row }) => !row.label);
    for (const item of state.upcoming.map((each) => known.get(each.row.clip))) {
      if (!items.includes(item) && !waiting.some((own) => overlaps(own, item)) && !item.row.label) items.push(item);
    }
    page.changed();
  }

  async function send(key, acts) {
    try {
      return await post("acts", { acts, showing: foreseenClip }, { plays });
    } catch (error) {
      if (!NEVER_ACCEPTED.includes(error.cause)) throw error;
      $("saved").textContent = `Not saved: ${error.message}`;
      outbox.remove(key);
      return undefined;
    }
  }

  const skipped = () =>
    items
      .slice(0, page.position())
      .filter(({ row }) => !row.label && !row.final_say)
      .map(({ row }) => row.clip);
  const open = async (clip) => page.open(adopt(await get(`clips/${encodeURIComponent(clip)}`, { plays })));
  const tryToOpen = (clip) => open(clip).catch((error) => ($("saved").textContent = error.message));

  // Or the server would go on offering them, and have nothing else ready.
  async function sendSkipped() {
    const clips = skipped().slice(-MOST_SKIPPED);
    if (JSON.stringify(clips) !== skippedSent) await post("skipped", { clips });
    skippedSent = JSON.stringify(clips);
  }

  async function step() {
    await sendSkipped();
    let fresh;
    for (const [key, acts] of unsent()) {
      fresh = await send(key, acts);
      outbox.remove(key);
      if (fresh && !unsent().length) $("saved").textContent = "Saved";
    }
    if (!fresh || page.wanted() > 1) {
      const asking = get("state", { at_least: page.wanted(), plays, waits: !fresh && !state.is_settled });
      fresh = await Promise.race([asking, woken()]);
    }
    if (!fresh || unsent().length) return; // the queue is about to change again
    state = fresh;
    for (const [clip, cut] of state.withdrawn) {
      const item = known.get(clip);
      if (item?.cut === cut && !item.row.label && (!items.includes(item) || page.forget(item))) known.delete(clip);
    }
    state.upcoming.forEach(adopt);
    const following = Object.entries(state.upcoming[0]?.next_after ?? {});
    nextAfter = Object.fromEntries(following.map(([answer, next]) => [answer, adopt(next)]));
    document.body.dataset.order = state.is_settled ? "settled" : state.is_steering ? "changing" : "steered";
    for (const [clip, said] of Object.entries(state.changed)) Object.assign(known.get(clip)?.row ?? {}, said);
    if (state.species) showSpecies(state.species);
    if ($("saved").textContent === "Saving…") $("saved").textContent = "Saved"; // another tab sent it
    $("save").hidden = true;
    alertWith(state.problem);
    follow();
  }

  async function keepInStep() {
    if (toOpen) await tryToOpen(toOpen);
    toOpen = null;
    for (;;) {
      try {
        await step();
        const isShort = state.upcoming.length < page.wanted() && !state.finished && !state.is_waiting_for_footage;
        const waitMs = !state.is_settled ? WAITING_POLL_MS : isShort ? POLL_MS / 4 : POLL_MS;
        if (!unsent().length) await Promise.race([pause(waitMs), woken()]);
      } catch (error) {
        const count = unsent().length;
        const advice = count
          ? `Not saved yet: ${counted(count, "change")}, which this browser keeps.`
          : "Everything is saved.";
        alertWith(`${error.message} ${advice}${count ? " You can also save the CSV, and import it." : ""}`);
        skippedSent = ""; // a server that starts again has forgotten them
        $("save").hidden = !count;
        follow();
        await pause(1000);
      }
    }
  }

  async function keepCharting() {
    for (let drawnAt = -1; ; await pause(POLL_MS)) {
      const hasSearch = state.revision > 0 && !state.is_waiting_for_footage;
      if (drawnAt === state.revision || !hasSearch) continue;
      const revision = state.revision;
      const charts = await get("charts").catch(() => undefined); // keepInStep says what is wrong
      if (charts) {
        drawnAt = revision;
        $("charts").hidden = !charts.labels;
        drawCharts(charts, tryToOpen);
      }
      await pause(CHARTS_MS);
    }
  }

  function whyEmpty() {
    if (state.is_waiting_for_footage)
      return "No footage has been read yet. Labelling starts here by itself once a scan has read some.";
    if (!state.finished) return state.problem ? "No clip can be shown." : "Getting the next clips ready…";
    if (skipped().length)
      return `Nothing is left but the ${counted(skipped().length, "clip")} that you skipped. Press ← to go back.`;
    return state.problem
      ? "No other clip can be shown."
      : "There is nothing left to label in what has been read. See Visits and Results.";
  }

  function save() {
    const rows = new Map();
    for (const act of inOrderGiven(outbox.entries().flatMap(([, acts]) => acts))) {
      const about = {
        clip: act.clip,
        target: act.target,
        person: act.person,
        final_say: act.part === "final_say" ? "yes" : "",
      };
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
    const first = known.get(state.upcoming[0]?.row.clip);
    const foreseen =
      acts.length === 1 && acts[0].part === "label" && acts[0].clip === first?.row.clip && nextAfter[acts[0].label];
    const goesOn = foreseen && items.at(-1) === first && !items.includes(foreseen) && !foreseen.row.label;
    if (goesOn) items.push(foreseen); // no wait for the reply
    foreseenClip = goesOn ? foreseen.row.clip : "";
    document.body.dataset.order = "changing";
    $("saved").textContent = "Saving…";
    wake();
  }

  $("who").textContent = data.person;
  $("who").disabled = $("name-row").hidden = $("save").hidden = $("progress").hidden = true;
  $("earlier").href = screenAddress("answers");
  addEventListener("hashchange", () => location.reload());
  keepInStep();
  keepCharting();
  return {
    items,
    record,
    save,
    spell: async (text, as_typed) =>
      (await post("species/spell", { text, as_typed }).catch(unlessAway(text, as_typed))).species,
    finished: whyEmpty,
    likelyNext: () => [
      ...Object.values(nextAfter),
      ...state.upcoming.slice(0, 3).map(({ row }) => known.get(row.clip)),
    ],
    // The address names a clip that is being corrected, so that a reload comes back to it.
    showing(item) {
      const hash =
        item?.row.label || item?.row.others?.length || item?.row.flagged_by?.length ? `#clip=${item.row.clip}` : "";
      if (!toOpen && hash !== location.hash) history.replaceState(null, "", location.pathname + location.search + hash);
      if (JSON.stringify(skipped().slice(-MOST_SKIPPED)) !== skippedSent) wake();
    },
    // A note that is still being typed. If the page is reloaded, it is sent as it stands.
    draft(act) {
      const sent = [signed(act)];
      outbox.set(keyOf(sent), sent);
      outbox.remove(draftKey);
      draftKey = keyOf(sent);
    },
    cut(item, edge) {
      const pieces = [piece(item, 0, edge), piece(item, edge, partCount(item))];
      for (const each of pieces) known.set(each.row.clip, each);
      items.splice(items.indexOf(item), 1, ...pieces);
      return pieces;
    },
    join(item, pieces) {
      items.splice(items.indexOf(pieces[0]), 2, item);
    },
  };
}
